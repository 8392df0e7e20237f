"""Watching what a page's scripts do while it is rendered as a sample for `render="auto"`."""

import asyncio
import contextlib
import hashlib
import re
import secrets
from collections.abc import Iterator

import msgspec

from ...._wire.arguments.tabs import ScriptReport
from ...._wire.errors import SketermError
from ...._wire.package_files import text_beside
from ...._wire.urls import split_url
from ... import cdp
from ...core.requests import Request
from ...core.tab import Tab

# More than this is not looked through, and the page is then known to need a browser.
_MAX_SOURCE_CHARS = 24 << 20
_OURS = "sketerm-async"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

_Span = tuple[int, int]


class _Notes(msgspec.Struct):
    """What `watch.js` saw."""

    lookups: list[str]
    written: list[str]
    read: list[str]
    # Each is a selector, and the stack of the call that looked at such an element.
    inspected: list[tuple[str, str]]
    leaves: list[tuple[str, str]]
    switches: frozenset[str] | None


class ScriptWatch:
    """Of the next document of a tab, from now until `stop`."""

    def __init__(self, tab: Tab) -> None:
        self._tab, self._key = tab, f"_{secrets.token_hex(8)}"
        self._scripts: dict[str, cdp.Debugger.ScriptParsed] = {}
        self._context = 0
        session = tab.session
        session.on(cdp.Debugger.ScriptParsed, self._parsed)
        # These two keep V8 from reusing code that was compiled without counters. Chromium stores
        # that beside a script in its cache, and each branch of it would pass for one not taken.
        session.post(cdp.Network.SetCacheDisabled(cache_disabled=True))
        session.post(cdp.Debugger.Enable(max_scripts_cache_size=_MAX_SOURCE_CHARS))
        session.post(cdp.Debugger.SetSkipAllPauses(skip=True))
        session.post(cdp.Profiler.Enable())
        session.post(cdp.Profiler.StartPreciseCoverage(call_count=True, detailed=True))
        source = f"({text_beside(__file__, 'watch.js')})('{self._key}')\n//# sourceURL={_OURS}"
        self._added = session.send(cdp.Page.AddScriptToEvaluateOnNewDocument(source))

    def stop(self) -> None:
        session = self._tab.session
        session.off(cdp.Debugger.ScriptParsed, self._parsed)
        session.post(cdp.Profiler.StopPreciseCoverage())
        session.post(cdp.Profiler.Disable())
        session.post(cdp.Debugger.Disable())
        session.post(cdp.Network.SetCacheDisabled(cache_disabled=False))
        self._added.add_done_callback(self._remove)

    async def report(self) -> ScriptReport:
        requests = list(self._tab.requests.since(self._tab.loads.shown.request))
        data = sorted({_digest(each) for each in requests if _is_for_own_data(self._tab, each)})
        with contextlib.suppress(SketermError, msgspec.ValidationError):
            return await self._report(data, any(map(is_missing_asset, requests)))
        return ScriptReport(is_complete=False)

    async def _report(self, data: list[str], lacks_asset: bool) -> ScriptReport:
        from ...._reader.survey.latent import BOUND, Function, Seen, latent_effects

        session = self._tab.session
        coverage = await session.send(cdp.Profiler.TakePreciseCoverage())
        asking = cdp.Runtime.Evaluate(f"{self._key}()", silent=True, return_by_value=True)
        notes = msgspec.convert((await session.send(asking)).result.value, _Notes)
        covered = [each for each in coverage.result if each.script_id in self._scripts]
        if (
            lacks_asset
            or sum(self._scripts[e.script_id].length for e in covered) > _MAX_SOURCE_CHARS
        ):
            return ScriptReport(is_complete=False)
        lookups, targets = set(notes.lookups), {*notes.written, *(BOUND if covered else ())}
        # A script that holds the content's text, as a framework does, may rewrite it from data.
        targets.update(notes.read if data else ())
        for script in covered:
            text = await session.send(cdp.Debugger.GetScriptSource(script.script_id))
            inspected = [each for each, stack in notes.inspected if script.url in stack]
            found = await asyncio.to_thread(
                latent_effects,
                # V8 counts in UTF-16.
                _ASTRAL.sub("__", text.script_source),
                [Function(*each) for each in _functions(script)],
                Seen(notes.leaves, inspected, notes.switches),
                is_inline=script.url.partition("#")[0] in ("", self._tab.url.partition("#")[0]),
            )
            lookups |= found.lookups
            targets |= found.targets
        return ScriptReport(lookups=(*lookups,), targets=(*targets,), data_requests=(*data,))

    def _parsed(self, event: cdp.Debugger.ScriptParsed) -> None:
        world = event.execution_context_aux_data
        is_pages = world.get("isDefault") and world.get("frameId") == self._tab.main.id
        if is_pages and event.execution_context_id != self._context:
            # Those so far were of the tab's last document.
            self._context = event.execution_context_id
            self._scripts.clear()
        if is_pages and event.url != _OURS:
            self._scripts[event.script_id] = event

    def _remove(self, added: asyncio.Future[cdp.AddedScript]) -> None:
        if not added.cancelled() and not added.exception():
            removal = cdp.Page.RemoveScriptToEvaluateOnNewDocument(added.result().identifier)
            self._tab.session.post(removal)


def is_missing_asset(request: Request) -> bool:
    """Whether a script or a style sheet failed, and may not fail the next time."""
    if request.type not in ("Script", "Stylesheet") or request.blocked_reason:
        return False
    if request.status is None:
        return bool(request.error) and "BLOCKED" not in (request.error or "")
    return request.status >= 400 and request.status not in (404, 410)


def _is_for_own_data(tab: Tab, request: Request) -> bool:
    if request.type not in ("XHR", "Fetch") or request.method != "GET":
        return False
    site = split_url(tab.url).host.removeprefix("www.")
    return f".{split_url(request.url).host}".endswith(f".{site}")


def _digest(request: Request) -> str:
    return hashlib.sha256(request.url.encode()).hexdigest()[:16]


def _functions(script: cdp.ScriptCoverage) -> Iterator[tuple[str, _Span, bool, list[_Span]]]:
    """Each as a `Function`'s fields."""
    for function in script.functions:
        whole, *blocks = function.ranges
        span = whole.start_offset, whole.end_offset
        skipped = [(each.start_offset, each.end_offset) for each in blocks if not each.count]
        is_counted = function.is_block_coverage
        yield (function.function_name, span, whole.count > 0, skipped if is_counted else [span])
