"""Writing a tab's traffic, with that of its popups or its whole context, as HAR 1.2."""

import asyncio
import contextlib
import copy
import time
from collections import Counter
from collections.abc import Hashable
from pathlib import Path
from typing import TypeVar

from ..._rpc.files import write_private
from ..._wire.arguments.opening import OpenOptions
from ..._wire.charsets import charset_of
from ..._wire.errors import IOFailedError
from ..._wire.network.capture_store import header
from ..._wire.secrets.headers import secrets_in_headers
from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import Target
from ..core.requests import Request, header_pairs
from ..core.tab import Feature, Tab
from ..engine import Engine
from ..identity.contexts import context_for
from ..logs.bodies import as_sent
from ..logs.capture import BUFFERED
from ..tasks import TaskGroup
from .har_file import Exchange, KnownSecrets, har_file
from .hooks import unless_gone
from .secret_fields import watch_secret_fields

# Of all bodies together. Past it an entry says that its body was left out.
MAX_RECORDED_BYTES = 512 * 1024 * 1024
_LAST_BODIES_WAIT = 2.0
_MAX_RAW_HEADERS = 500

_RawRequest = cdp.Network.RequestWillBeSentExtraInfo
_RawResponse = cdp.Network.ResponseReceivedExtraInfo
Raw = TypeVar("Raw", _RawRequest, _RawResponse)


class Recorder:
    """Secrets are taken out as the file is written, so that one learnt late is in no entry."""

    def __init__(self, path: Path, with_credentials: bool) -> None:
        self.entries: list[Exchange] = []
        self.size = 0
        self.users = 0
        self.is_saved = False
        self.secrets = None if with_credentials else KnownSecrets()
        self._path = path
        self._saving = asyncio.Lock()

    async def save(self) -> None:
        async with self._saving:
            if not self.is_saved:
                self.is_saved = True
                entries, secrets = list(self.entries), copy.deepcopy(self.secrets)
                data = await asyncio.to_thread(har_file, entries, secrets)
                await asyncio.to_thread(write_private, self._path, data)

    def add(
        self, request: Request, raw: dict[str, dict[str, str]], posted: bytes, body: bytes | None
    ) -> None:
        sent = raw.get("request") or request.request.headers
        received = raw.get("response") or (request.response.headers if request.response else {})
        started = time.time() - time.monotonic() + request.started
        pairs = list(header_pairs(sent)), list(header_pairs(received))
        self.entries.append(Exchange(request, started, *pairs, posted, body))
        self.size += len(posted) + len(body or b"")
        self.is_saved = False


def _location(headers: dict[str, str]) -> str:
    return header(header_pairs(headers), "location")


def _note(known: dict[str, list[Raw]], event: Raw) -> None:
    known[event.request_id] = [*known.get(event.request_id, ()), event]


def _recorders(engine: Engine) -> dict[Hashable, Recorder]:
    known: dict[Hashable, Recorder] = {}

    async def save_all() -> None:
        for recorder in list(known.values()):
            with contextlib.suppress(IOFailedError):
                await recorder.save()

    engine.before_close.append(save_all)
    return known


class Recording(Feature):
    """The file is written whole whenever one of its tabs closes."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.recorder: Recorder | None = None
        self.recorder_key: Hashable = None
        self._recording = TaskGroup(tab.tasks)
        # The headers as they were on the wire, cookies included, for each hop of a request.
        self._raw_requests = BoundedDict[str, list[_RawRequest]](_MAX_RAW_HEADERS)
        self._raw_responses = BoundedDict[str, list[_RawResponse]](_MAX_RAW_HEADERS)
        self._delivered: Counter[str] = Counter()

    async def configure(self, arguments: OpenOptions) -> None:
        if arguments.record_har is None:
            return
        path, known = Path(arguments.record_har), self.tab.engine.service(_recorders)
        if path.suffix.lower() == ".zip" or not await asyncio.to_thread(path.parent.is_dir):
            raise IOFailedError(f"cannot write {path}: give a .har file in a folder that exists")
        self.recorder_key = (
            (path, "context", arguments.context) if arguments.context else self.tab.handle
        )
        fresh = Recorder(path, arguments.record_har_credentials)
        self.recorder = known.setdefault(self.recorder_key, fresh)
        self.recorder.users += 1
        self.hide_headers(arguments.headers or {})
        if self.recorder.secrets and arguments.http_credentials:
            self.recorder.secrets.values.add(arguments.http_credentials.password)
        if arguments.context and self.recorder is fresh:
            # The context is a user too, so that its next page adds to the same recording.
            fresh.users += 1
            context_for(self.tab.engine, arguments.context).on_lost.add(lambda _: self._leave())

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Recording)
        self.recorder, self.recorder_key = theirs.recorder, theirs.recorder_key
        if self.recorder:
            self.recorder.users += 1

    def hide_headers(self, headers: dict[str, str]) -> None:
        """The caller's own may hold a token under any name."""
        if secrets := self.recorder and self.recorder.secrets:
            secrets.headers |= {name.lower() for name in headers}
            secrets.values |= secrets_in_headers(headers)

    def attach(self, target: Target) -> None:
        if self.recorder is None:
            return
        self.tab.requests.keeps_bodies = True
        session = target.session
        session.post(BUFFERED)
        session.post(cdp.Network.SetCacheDisabled(cache_disabled=True))
        session.on(cdp.Network.RequestWillBeSentExtraInfo, lambda e: _note(self._raw_requests, e))
        session.on(cdp.Network.ResponseReceivedExtraInfo, lambda e: _note(self._raw_responses, e))
        session.on(cdp.Network.DataReceived, self._received)
        if self.recorder.secrets and target.has_document:
            watch_secret_fields(session, self.recorder.secrets)
        if target.type == "page":
            self.tab.requests.on_finish.append(self._finished)

    async def finish(self) -> None:
        if self.recorder:
            # The end of a request can be heard of later than what the page did with it.
            requests = self.tab.requests
            await self.tab.until(
                lambda: not any(each.response for each in requests.busy()), timeout=0.25
            )
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LAST_BODIES_WAIT):
                    await self._recording.wait()
            await self.recorder.save()

    def close(self) -> None:
        if self.recorder:
            if self.tab.targets:
                self.tab.engine.tasks.start(self.recorder.save())
            self._leave()

    def _leave(self) -> None:
        assert self.recorder is not None
        self.recorder.users -= 1
        if self.recorder.users <= 0:
            self.tab.engine.service(_recorders).pop(self.recorder_key, None)

    def _received(self, event: cdp.Network.DataReceived) -> None:
        if event.request_id in self.tab.requests.open:
            self._delivered[event.request_id] += event.data_length

    def _finished(self, request: Request) -> None:
        delivered = self._delivered.pop(request.id, 0)
        if request.url.startswith("http"):
            self._recording.start(self._record(request, 0 if request.error else delivered))

    async def _record(self, request: Request, length: int) -> None:
        assert self.recorder is not None
        body: bytes | None = None
        posted = b"".join(part.data or b"" for part in request.request.post_data_entries)
        has_room = self.recorder.size + request.size <= MAX_RECORDED_BYTES
        if request.response and has_room and not request.redirected:
            # A frame's document arrives in the frame's own process.
            sessions = (request.target.session, *(t.session for t in self.tab.targets.values()))
            for session in dict.fromkeys(sessions):
                if reply := await unless_gone(
                    session.send(cdp.Network.GetResponseBody(request.id))
                ):
                    kind = header(header_pairs(request.response.headers), "content-type")
                    # A HAR file may hold a body as decoded text, too.
                    body = as_sent(reply, length, charset_of(kind)) or bytes(reply)
                    break
            if request.request.method == "HEAD" or request.response.status in (204, 205):
                body = b""
        self.recorder.add(request, self._take_raw(request), posted, body)

    def _take_raw(self, request: Request) -> dict[str, dict[str, str]]:
        """This hop's headers. Those of a redirect can come after its entry was made."""
        sent = self._raw_requests.get(request.id, [])
        raw = {"request": sent.pop(0 if request.redirected else -1).headers} if sent else {}
        received = self._raw_responses.get(request.id, [])
        wanted = request.response and (request.status, _location(request.response.headers))
        for event in received:
            if (event.status_code, _location(event.headers)) == wanted:
                received.remove(event)
                return raw | {"response": event.headers}
        return raw
