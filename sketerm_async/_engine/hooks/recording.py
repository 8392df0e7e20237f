"""Writing a tab's traffic, with that of its popups or its whole context, as HAR 1.2."""

import asyncio
import base64
import time
from collections import Counter
from collections.abc import Hashable
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import msgspec

from ..._rpc.files import write_private
from ..._wire.arguments.opening import OpenArguments
from ..._wire.charsets import charset_of
from ..._wire.codec import encode, given
from ..._wire.errors import IOFailedError
from ..._wire.network.capture_store import header
from ..._wire.page.redaction import is_secret_name, redact_bytes, redact_url
from ..._wire.version import __version__
from ..chromium.devtools import Json, Target, bytes_in
from ..core.requests import Request, header_pairs
from ..core.tab import Feature, Tab
from ..engine import Engine
from ..identity.contexts import context_for
from ..logs.bodies import as_sent
from ..logs.capture import BUFFERED
from .hooks import unless_gone

# Of all bodies together. Past it an entry says that its body was left out.
MAX_RECORDED_BYTES = 512 * 1024 * 1024
_LAST_BODIES_WAIT = 2.0
_URL_HEADERS = ("location", "referer", ":path")
_MAX_RAW_HEADERS = 1000


class Recorder:
    """`hidden` names the caller's own headers, which may hold a token under any name."""

    def __init__(self, path: Path, with_credentials: bool, hidden: set[str]) -> None:
        self.entries: list[Json] = []
        self.size = 0
        self.users = 0
        self.is_saved = False
        self._path, self._with_credentials, self._hidden = path, with_credentials, hidden
        self._saving = asyncio.Lock()

    async def save(self) -> None:
        async with self._saving:
            if not self.is_saved:
                self.is_saved = True
                entries = sorted(self.entries, key=lambda entry: entry["startedDateTime"])
                creator = {"name": "sketerm-async", "version": __version__}
                log = {"log": {"version": "1.2", "creator": creator, "entries": entries}}
                await asyncio.to_thread(write_private, self._path, msgspec.json.format(encode(log)))

    def add(
        self, request: Request, raw: dict[str, Json], posted: bytes, body: bytes | None
    ) -> None:
        response = request.response or {}
        url, version = self._url(request.url), response.get("protocol", "").upper()
        sent = self._headers(raw.get("request") or request.request["headers"])
        received = self._headers(raw.get("response") or response.get("headers", {}))
        elapsed = round(((request.finished or request.started) - request.started) * 1000, 3)
        started = datetime.fromtimestamp(time.time() - time.monotonic() + request.started, UTC)
        unknown = {"httpVersion": version, "cookies": [], "headersSize": -1, "bodySize": -1}
        query = parse_qsl(urlsplit(url).query, keep_blank_values=True)
        post_data = self._content(posted, _header(sent, "content-type")) if posted else None
        content = self._content(body, _header(received, "content-type") or "x-unknown")
        if body is None and not request.redirected:
            content |= {"size": request.size, "comment": "the body was not kept"}
        entry = {
            "startedDateTime": started.isoformat(timespec="microseconds").replace("+00:00", "Z"),
            "time": elapsed,
            "request": given(
                **unknown,
                method=request.request["method"],
                url=url,
                headers=sent,
                queryString=[{"name": name, "value": value} for name, value in query],
                postData=post_data,
            ),
            "response": given(
                **unknown,
                status=response.get("status", 0),
                statusText=response.get("statusText", ""),
                headers=received,
                content=content,
                redirectURL=_header(received, "location"),
                _failureText=request.error,
            ),
            "cache": {},
            "timings": {"send": 0, "wait": elapsed, "receive": 0},
            "_resourceType": request.type.lower(),
        }
        self.entries.append(entry)
        self.is_saved = False

    def _content(self, data: bytes | None, kind: str) -> Json:
        if not data:
            return {"size": 0, "mimeType": kind}
        self.size += len(data)
        kept = data if self._with_credentials else redact_bytes(data, kind)
        try:
            return {"size": len(data), "mimeType": kind, "text": kept.decode()}
        except UnicodeDecodeError:
            return {"size": len(data), "mimeType": kind, "text": kept, "encoding": "base64"}

    def _url(self, url: str) -> str:
        return url if self._with_credentials else redact_url(url)

    def _headers(self, headers: Json) -> list[Json]:
        return [
            {"name": name, "value": self._url(value) if name.lower() in _URL_HEADERS else value}
            for name, value in header_pairs(headers)
            if self._with_credentials or not (is_secret_name(name) or name.lower() in self._hidden)
        ]


def _header(headers: list[Json], name: str) -> str:
    return next((each["value"] for each in headers if each["name"].lower() == name), "")


def _location(response: Json) -> str:
    return header(header_pairs(response.get("headers", {})), "location")


def _recorders(engine: Engine) -> dict[Hashable, Recorder]:
    known: dict[Hashable, Recorder] = {}

    async def save_all() -> None:
        await asyncio.gather(*(each.save() for each in known.values()), return_exceptions=True)

    engine.before_close.append(save_all)
    return known


class Recording(Feature):
    """The file is written whole whenever one of its tabs closes."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._recorder: Recorder | None = None
        self._key: Hashable = None
        self._pending: set[asyncio.Task[None]] = set()
        # The headers as they were on the wire, cookies included, for each hop of a request.
        self._raw: dict[tuple[str, str], list[Json]] = {}
        self._delivered: Counter[str] = Counter()

    async def configure(self, arguments: OpenArguments) -> None:
        if arguments.record_har is None:
            return
        path, known = Path(arguments.record_har), self.tab.engine.service(_recorders)
        if path.suffix.lower() == ".zip" or not await asyncio.to_thread(path.parent.is_dir):
            raise IOFailedError(f"cannot write {path}: give a .har file in a folder that exists")
        self._key = (path, "context", arguments.context) if arguments.context else self.tab.handle
        hidden = {name.lower() for name in arguments.headers or ()}
        fresh = Recorder(path, arguments.record_har_credentials, hidden)
        self._recorder = known.setdefault(self._key, fresh)
        self._recorder.users += 1
        if arguments.context and self._recorder is fresh:
            # The context is a user too, so that its next page adds to the same recording.
            fresh.users += 1
            context_for(self.tab.engine, arguments.context).on_lost.add(lambda _: self._leave())

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Recording)
        self._recorder, self._key = theirs._recorder, theirs._key
        if self._recorder:
            self._recorder.users += 1

    def attach(self, target: Target) -> None:
        if self._recorder is None:
            return
        self.tab.requests.keeps_bodies = True
        session = target.session
        session.post("Network.enable", BUFFERED)
        session.post("Network.setCacheDisabled", {"cacheDisabled": True})
        session.on("Network.requestWillBeSentExtraInfo", lambda e: self._note("request", e))
        session.on("Network.responseReceivedExtraInfo", lambda e: self._note("response", e))
        session.on("Network.dataReceived", self._received)
        if target.type == "page":
            self.tab.requests.on_finish.append(self._finished)

    async def finish(self) -> None:
        if self._recorder:
            # The end of a request can be heard of later than what the page did with it.
            requests = self.tab.requests
            await self.tab.until(
                lambda: not any(each.response for each in requests.busy()), timeout=0.25
            )
            if self._pending:
                await asyncio.wait(self._pending, timeout=_LAST_BODIES_WAIT)
            await self._recorder.save()

    def close(self) -> None:
        if self._recorder:
            if self.tab.targets:
                self.tab.engine.spawn(self._recorder.save())
            self._leave()

    def _leave(self) -> None:
        assert self._recorder is not None
        self._recorder.users -= 1
        if self._recorder.users <= 0:
            self.tab.engine.service(_recorders).pop(self._key, None)

    def _note(self, side: str, event: Json) -> None:
        self._raw.setdefault((event["requestId"], side), []).append(event)
        if len(self._raw) > _MAX_RAW_HEADERS:
            del self._raw[next(iter(self._raw))]

    def _received(self, event: Json) -> None:
        if event["requestId"] in self.tab.requests.open:
            self._delivered[event["requestId"]] += event["dataLength"]

    def _finished(self, request: Request) -> None:
        delivered = self._delivered.pop(request.id, 0)
        if request.url.startswith("http"):
            task = self.tab.spawn(self._record(request, 0 if request.error else delivered))
            self._pending.add(task)
            task.add_done_callback(self._pending.discard)

    async def _record(self, request: Request, length: int) -> None:
        assert self._recorder is not None
        body: bytes | None = None
        which, parts = {"requestId": request.id}, request.request.get("postDataEntries", ())
        posted = b"".join(base64.b64decode(part.get("bytes", "")) for part in parts)
        has_room = self._recorder.size + request.size <= MAX_RECORDED_BYTES
        if request.response and has_room and not request.redirected:
            # A frame's document arrives in the frame's own process.
            sessions = (request.target.session, *(t.session for t in self.tab.targets.values()))
            for session in dict.fromkeys(sessions):
                if reply := await unless_gone(session.send("Network.getResponseBody", which)):
                    kind = header(header_pairs(request.response["headers"]), "content-type")
                    # A HAR file may hold a body as decoded text, too.
                    body = as_sent(reply, length, charset_of(kind)) or bytes_in(reply, "body")
                    break
            if request.request["method"] == "HEAD" or request.response["status"] in (204, 205):
                body = b""
        self._recorder.add(request, self._take_raw(request), posted, body)

    def _take_raw(self, request: Request) -> dict[str, Json]:
        """This hop's headers. Those of a redirect can come after its entry was made."""
        sent = self._raw.get((request.id, "request"), [])
        raw = {"request": sent.pop(0 if request.redirected else -1)["headers"]} if sent else {}
        response, received = request.response or {}, self._raw.get((request.id, "response"), [])
        wanted = response.get("status"), _location(response)
        for event in received:
            if (event["statusCode"], _location(event)) == wanted:
                received.remove(event)
                return raw | {"response": event["headers"]}
        return raw
