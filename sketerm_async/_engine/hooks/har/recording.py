"""Writing a tab's traffic, with that of its popups or its whole context, as HAR 1.2."""

import asyncio
import contextlib
import copy
from collections.abc import Hashable
from pathlib import Path

from ...._wire.arguments.hooks import HarRecordArguments
from ...._wire.arguments.opening import OpenOptions
from ...._wire.errors import IOFailedError
from ...._wire.secrets.headers import secrets_in_headers
from ... import cdp
from ...chromium.devtools import Target
from ...core.requests import Request
from ...core.tab import Feature, Tab
from ...engine import Engine
from ...identity.contexts import context_for
from ...logs.bodies import Bodies
from ...logs.request_details import raw_headers_known, transfer_of
from ...navigation.emulation import Emulation
from ...tasks import TaskGroup
from .exchange import Exchange
from .file import write_har
from .plain_words import is_ordinary
from .secrets import KnownSecrets, watch_secret_fields

# Of all bodies together. Past it an entry says that its body was left out.
MAX_RECORDED_BYTES = 512 * 1024 * 1024
_LAST_BODIES_WAIT = 2.0


class Recorder:
    """Secrets are taken out as the file is written, so that one learnt late is in no entry."""

    def __init__(self, options: HarRecordArguments) -> None:
        self.options = options
        self.entries: list[Exchange] = []
        self.size = 0
        self.users = 0
        self.is_saved = False
        self.secrets = None if options.credentials else KnownSecrets()
        self._path = Path(options.path)
        self._saving = asyncio.Lock()

    async def check_folder(self) -> None:
        if not await asyncio.to_thread(self._path.parent.is_dir):
            raise IOFailedError(f"cannot write {self._path}: its folder does not exist")

    async def save(self) -> None:
        async with self._saving:
            if not self.is_saved:
                self.is_saved = True
                entries, secrets = list(self.entries), copy.deepcopy(self.secrets)
                try:
                    await asyncio.to_thread(
                        write_har, self._path, entries, secrets, self.options.bodies
                    )
                except IOFailedError:
                    self.is_saved = False
                    raise

    def wants(self, request: Request) -> bool:
        urls = self.options.urls
        return request.url.startswith("http") and (urls is None or urls.matches(request.url))

    def wants_body(self, request: Request) -> bool:
        return self.options.bodies != "omit" and self.size + request.size <= MAX_RECORDED_BYTES

    def add(self, exchange: Exchange) -> None:
        self.entries.append(exchange)
        self.size += len(exchange.posted) + len(exchange.body or b"")
        self.is_saved = False


def _recorders(engine: Engine) -> dict[Hashable, Recorder]:
    known: dict[Hashable, Recorder] = {}

    async def save_all() -> None:
        for recorder in list(known.values()):
            with contextlib.suppress(IOFailedError):
                await recorder.save()

    engine.before_close.append(save_all)
    return known


def recorders_of(engine: Engine) -> dict[Hashable, Recorder]:
    """Those that the engine saves as it ends."""
    return engine.service(_recorders)


class Recording(Feature):
    """Each of `recorders` is written whole whenever one of its tabs closes."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.recorders: list[Recorder] = []
        # The key of the one that `record_har=` asked for. The others are those of blocks.
        self._own: Hashable = None
        self._recording = TaskGroup(tab.tasks)

    async def configure(self, arguments: OpenOptions) -> None:
        if (path := arguments.record_har) is None:
            return
        fresh = Recorder(
            HarRecordArguments(path=path, credentials=arguments.record_har_credentials)
        )
        await fresh.check_folder()
        key = (path, "context", arguments.context) if arguments.context else self.tab.handle
        recorder = recorders_of(self.tab.engine).setdefault(key, fresh)
        self._share(key)
        if arguments.context and recorder is fresh:
            # The context is a user too, so that its next page adds to the same recording.
            fresh.users += 1
            context_for(self.tab.engine, arguments.context).on_lost.add(lambda _: self._leave())

    def inherit(self, opener: Tab) -> None:
        if (key := opener.feature(Recording)._own) is not None:  # noqa: SLF001
            self._share(key)

    def hide_headers(self, headers: dict[str, str]) -> None:
        """The caller's own may hold a token under any name."""
        for secrets in (each.secrets for each in self.recorders if each.secrets):
            secrets.headers |= {name.lower() for name in headers}
            secrets.values |= secrets_in_headers(headers)

    def attach(self, target: Target) -> None:
        if self._own is not None:
            if self.recorders[0].secrets and target.has_document:
                watch_secret_fields(target.session, self.recorders[0].secrets)
            self.watch(self.recorders[0], target)

    def watch(self, recorder: Recorder, target: Target) -> None:
        """Have `recorder` get the tab's requests. Call it for each target."""
        target.session.post(cdp.Network.SetCacheDisabled(cache_disabled=True))
        if target.type != "page":
            return
        if recorder not in self.recorders:
            self.recorders.append(recorder)
        options = self.tab.feature(Emulation).options
        self.hide_headers(options.headers or {})
        if recorder.secrets and options.http_credentials:
            recorder.secrets.values.add(options.http_credentials.password)
        self.tab.feature(Bodies).keep()
        if self._finished not in self.tab.requests.on_finish:
            self.tab.requests.on_finish.append(self._finished)

    async def catch_up(self) -> None:
        """The end of a request can be heard of later than what the page did with it."""
        requests = self.tab.requests
        await self.tab.until(
            lambda: not any(each.response for each in requests.busy()), timeout=0.25
        )
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAST_BODIES_WAIT):
                await self._recording.wait()

    async def finish(self) -> None:
        if self.recorders:
            await self.catch_up()
        for recorder in list(self.recorders):
            await recorder.save()

    def close(self) -> None:
        for recorder in self.recorders if self.tab.targets else ():
            self.tab.engine.tasks.start(recorder.save())
        if self._own is not None:
            self._leave()

    def _share(self, key: Hashable) -> None:
        self._own, self.recorders = key, [recorders_of(self.tab.engine)[key]]
        self.recorders[0].users += 1

    def _leave(self) -> None:
        self.recorders[0].users -= 1
        if self.recorders[0].users <= 0:
            recorders_of(self.tab.engine).pop(self._own, None)

    def _finished(self, request: Request) -> None:
        if recorders := [each for each in self.recorders if each.wants(request)]:
            self._recording.start(self._record(request, recorders))

    async def _record(self, request: Request, recorders: list[Recorder]) -> None:
        posted = b"".join(part.data or b"" for part in request.request.post_data_entries)
        with_body = [each for each in recorders if each.wants_body(request)]
        body = None
        if with_body and request.response and not request.redirected:
            # A HAR file may hold a body as decoded text, too.
            body = await self.tab.feature(Bodies).read(request, or_text=True)
        await raw_headers_known(self.tab, request)
        sent, received = list(request.all_sent()), list(request.all_received())
        exchange = Exchange(request, transfer_of(request), sent, received, posted, body)
        for recorder in recorders:
            recorder.add(exchange if recorder in with_body else exchange._replace(body=None))
        known = [each.secrets for each in with_body if each.secrets]
        if words := {value for each in known for value in each.values if is_ordinary(value)}:
            from .public_files import is_public

            if await is_public(self.tab, exchange, words):
                for secrets in known:
                    secrets.public.add((request.url, exchange.text_body))
