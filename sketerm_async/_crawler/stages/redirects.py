"""A redirect is not followed into what robots.txt forbids, or with a login into an action.

A load follows by itself only those that are surely harmless. It stops before any other, which is
checked here and then loaded.
"""

import re

from msgspec.structs import replace

from ..._pool.result import FetchOutcome
from .. import robots
from ..changes import Finished, bare_result
from ..loading import Task
from ..pages.actions import MAY_BE_ACTION, action_of_url
from ..pages.signing_in import is_sign_in_redirect
from ..robots import Denial
from ..urls import normalize, origin_of
from .base import Load, Stage

_MAX_HOPS = 20
_MAX_PREFIXES = 200
_DISALLOWED = "robots.txt disallows the URL that this redirects to"


class RedirectsStage(Stage):
    def prepare(self, task: Task) -> Task:
        options, origin = self.crawl.options, origin_of(task.url)
        pattern = ""
        if options.obey_robots:
            rules = self.crawl.robots.get(origin)
            prefixes = rules.doubtful_prefixes if rules else ["/"]
            doubtful = "|".join(map(re.escape, prefixes)) if len(prefixes) < _MAX_PREFIXES else "/"
            pattern = re.escape(origin) + (f"(?!{doubtful}|.*%)" if doubtful else "") + "(?=/)"
        if options.has_login:
            pattern = f"{pattern or 'https?://[^/]*+'}(?!.*{MAY_BE_ACTION})"
        return task._replace(follow_only=pattern or None)

    async def after_load(self, load: Load) -> bool:
        crawl, entry, first = self.crawl, load.entry, load.loaded
        for _ in range(_MAX_HOPS):
            if not (written := load.loaded.stopped_at):
                break
            if not (target := normalize(written)):
                return self._end(load, entry.url, Denial(FetchOutcome.FAILED, "it leaves the web"))
            if denial := await self._denial(load, target):
                return self._end(load, target, denial)
            task = crawl.changes.task(entry)._replace(url=written, validators={})
            loaded = await crawl.loader.page(self.prepare(task), lambda: True)
            result = replace(loaded.result, url=entry.url)
            load.loaded = loaded._replace(result=result, is_temporary=first.is_temporary)
            load.landed = crawl.discovery.spelled(loaded.landed_url) or target
        else:
            loop = Denial(FetchOutcome.NETWORK_ERROR, "net::ERR_TOO_MANY_REDIRECTS")
            return self._end(load, load.landed, loop)
        # A Sketerm follows every redirect unasked, so all we can do is not use what it found.
        if load.landed != entry.url and crawl.options.obey_robots:
            rules = crawl.robots.get(origin_of(load.landed))
            if (
                rules
                and not rules.unreachable
                and (denial := await self._denial(load, load.landed))
            ):
                return self._end(load, load.landed, denial)
        return False

    async def _denial(self, load: Load, target: str) -> Denial | None:
        crawl, origin = self.crawl, origin_of(target)
        is_action = crawl.options.has_login and action_of_url(target)
        if is_action and not (load.entry.is_start or is_sign_in_redirect(load.entry.url, target)):
            return Denial(FetchOutcome.FAILED, "it redirects to a URL that changes something")
        if not crawl.options.obey_robots:
            return None
        if (rules := crawl.robots.get(origin)) is None:
            file = await crawl.loader.file(f"{origin}/robots.txt", robots.MAX_BYTES + 1)
            rules = crawl.robots.put_answer(origin, file)
        if rules.unreachable or not rules.denial(target):
            return rules.unreachable
        return Denial(FetchOutcome.ROBOTS, _DISALLOWED)

    def _end(self, load: Load, target: str, denial: Denial) -> bool:
        result = replace(bare_result(load.entry, denial.outcome, denial.error), final_url=target)
        if denial.error == _DISALLOWED and is_sign_in_redirect(load.entry.url, target):
            # Most sites keep robots from their sign-in form. The next stages count this.
            result = replace(result, outcome=FetchOutcome.SIGN_IN)
            load.loaded = load.loaded._replace(result=result)
            return False
        self.crawl.finish([Finished(result, load.entry, True)], load)
        return True
