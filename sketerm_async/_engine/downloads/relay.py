"""Downloads in a browser that we attached to, whose disk and download folder are not ours.

DevTools can redirect downloads only for a whole profile. So the bytes are taken before the browser
makes a file of them, brought over the connection, and reported as Chromium itself would.

The browser's request stays paused meanwhile, and it can pause only one of a `download` link at a
time. So a second link's file is asked for from a hidden tab, as is one whose load was cut short.
"""

import asyncio
import base64
import contextlib
import re
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Iterator

from ..._reader.documents.kinds import describe
from ..._wire.codec import decode
from ..._wire.errors import FailedError, SketermError
from ..._wire.media_types import suffix_of_type
from ..._wire.page.fetching import NO_BODY_STATUSES
from ..._wire.page.file_names import name_from_url
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import DevToolsError, Session, Target, read_stream
from ..chromium.remote.pages import RemotePages
from ..core.adoption import create_page, hidden_tab
from ..core.requests import Request
from ..core.tab import Feature, Tab
from ..core.turns import Turn
from ..navigation.responses import Paused, Responses
from .transfers import Downloads, RelayedDownload, Transfers

_WORLD = _BINDING = "sketermDownloads"
# A page may revoke a blob's URL right after the click, so the fetch begins within it.
_WATCH = """if (!globalThis.blobs) {
  const isOurTab = %s;
  globalThis.blobs = new Map();
  globalThis.navigation?.addEventListener("navigate", (event) => {
    if (event.downloadRequest === null) return;
    const url = event.destination.url, isLocal = /^(blob|data):/.test(url);
    const isTaken = isLocal || (isOurTab && globalThis.isBusy === true);
    if (isLocal) blobs.set(url, fetch(url).then((response) => response.blob()));
    else globalThis.isBusy = true;
    if (isTaken && isOurTab) event.preventDefault();
    sketermDownloads(JSON.stringify([url, event.downloadRequest, isTaken]));
  });
}"""
# For this long Chromium drops a load that repeats one which it believes to be under way.
_REPEAT_SECONDS = 3.0
_MAX_LINKS = 100
_TAKE_BLOB = "function (url) { const blob = blobs.get(url); blobs.delete(url); return blob; }"
# What Chromium shows, as against saves. With no type it looks at the bytes, and so must be left to.
_SHOWN = re.compile(
    r"|text/(?!csv|calendar|tab-sep|tsv|rtf|(x-)?vcard|x-csv|comma-sep|ldif|qif|ofx|x-vc).*"
    r"|image/(a?png|avif|bmp|gif|jpe?g|svg\+xml|webp|x-icon|vnd.microsoft.icon)|(audio|video)/.*"
    r"|application/(.*\+)?(json|xml)|application/(x-)?(java|ecma)script|multipart/x-mixed-replace"
)


class DownloadRelay(Feature):
    """In somebody else's tab it takes a download only while we drive that tab."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        # By URL: the name that a `download` link gives, and the script context that saw the click.
        self._links: dict[str, tuple[str, int]] = BoundedDict(_MAX_LINKS)
        self._sessions: list[Session] = []

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        if not self.tab.engine.settings.is_attached or not target.has_document:
            return
        session = target.session
        session.on(cdp.Runtime.BindingCalled, lambda event: self._clicked(session, event))
        session.post(cdp.Runtime.AddBinding(name=_BINDING, execution_context_name=_WORLD))
        source = _WATCH % str(not self.tab.is_external).lower()
        session.post(
            cdp.Page.AddScriptToEvaluateOnNewDocument(source, _WORLD, run_immediately=True)
        )
        yield self._pause_responses(target)

    def close(self) -> None:
        for session in self._sessions if self.tab.is_external else ():
            self._pages.detach(session)

    @property
    def _transfers(self) -> Transfers:
        return self.tab.engine.service(Transfers)

    @property
    def _pages(self) -> RemotePages:
        pages = self.tab.identity.pages
        assert isinstance(pages, RemotePages)
        return pages

    async def _pause_responses(self, target: Target) -> None:
        """A second session sees a response after the first has had its say."""
        with contextlib.suppress(SketermError):
            session = await self._pages.root.attach(target.id)
            self._sessions = [each for each in (*self._sessions, session) if not each.ended]
            session.on(cdp.Fetch.RequestPaused, lambda event: self._paused(target, session, event))
            pattern = cdp.RequestPattern(None, "Document", "Response")
            await session.send(cdp.Fetch.Enable(patterns=[pattern]))

    def _paused(self, target: Target, session: Session, event: cdp.Fetch.RequestPaused) -> None:
        response = Paused(session, event)
        description = describe(response.url, response.by_name)
        kind, is_full = description.content_type, not self._pages.chromium.is_shell
        is_shown = _SHOWN.fullmatch(kind) or (kind == "application/pdf" and is_full)
        # The request of a link with `download` is no load of the page's.
        is_download = description.is_attachment or not is_shown or not event.network_id
        has_file = 200 <= response.status < 300 and response.status not in NO_BODY_STATUSES
        if not (is_download and has_file and self.tab.feature(Downloads).is_ours_to_take):
            response.proceed()
            return
        self.tab.tasks.start(self._take(target.session, response, event))

    async def _take(
        self, session: Session, response: Paused, event: cdp.Fetch.RequestPaused
    ) -> None:
        tab, (name, context) = self.tab, ("", 0)
        request = next((r for r in reversed(tab.requests.log) if r.id == event.network_id), None)
        if not event.network_id and self._links:
            # After a redirect its URL is no longer the link's.
            link = response.url if response.url in self._links else next(reversed(self._links))
            name, context = self._links.pop(link)
        relayed = tab.feature(Downloads).relayed
        if not event.network_id:
            relayed.append(response.url)
        guid = self._announce(session, _start_of(response, event.frame_id, name))
        if request:
            tab.tasks.start(self._hold_calls_during(request))
        with self._ending(guid):
            size, total = None, _length(response)
            try:
                with contextlib.suppress(DevToolsError):
                    size = await self._bring(guid, response.chunks(), total)
                # Another load may have taken the place of its own. The stream then just ends.
                is_cut = bool(request and request.finished) and not (total and size == total)
            finally:
                response.abort()
            if is_cut and guid in self._transfers.running:
                if event.request.method != "GET":
                    raise FailedError("the page began another load")
                async with self._asked_apart(response.url) as again:
                    size = await self._bring(guid, again.chunks(), total := _length(again))
            self._complete(guid, size, total)
        if context and await tab.until(
            lambda: response.url not in relayed, timeout=_REPEAT_SECONDS
        ):
            session.post(cdp.Runtime.Evaluate("isBusy = false", context_id=context))

    async def _hold_calls_during(self, request: Request) -> None:
        """Chromium holds them too, but lets them run before the page knows that the load ended."""
        turn = Turn(lambda: None)
        await turn.take(self.tab.call_lock)
        try:
            left = request.started + _REPEAT_SECONDS - time.monotonic()
            await self.tab.until(lambda: bool(request.finished), timeout=max(left, 0))
        finally:
            turn.end()

    async def _take_apart(self, session: Session, url: str, name: str) -> None:
        guid = None
        try:
            async with self._asked_apart(url) as response:
                guid = self._announce(session, _start_of(response, "", name))
                with self._ending(guid):
                    size = await self._bring(guid, response.chunks(), _length(response))
                    self._complete(guid, size, _length(response))
        except SketermError:
            start = RelayedDownload("", "", url, name or name_from_url(url))
            with self._ending(guid or self._announce(session, start)):
                raise

    @contextlib.asynccontextmanager
    async def _asked_apart(self, url: str) -> AsyncIterator[Paused]:
        """The response to a request from a hidden tab, which no load of the page's disturbs."""
        async with hidden_tab(self.tab) as hidden:
            await create_page(hidden)
            session, answers = hidden.session, list[Paused]()

            async def answered(response: Paused) -> None:
                answers.append(response)
                hidden.notify()

            async with hidden.feature(Responses).handled_by(answered):
                referrer = without_credentials(self.tab.url)
                load = session.send(cdp.Page.Navigate(url, referrer))
                load.add_done_callback(lambda _: hidden.notify())
                await hidden.until(lambda: bool(answers) or load.done())
                if not answers:
                    raise FailedError(load.result().error_text or "there was no response")
                if answers[0].status >= 300:
                    raise FailedError(f"HTTP {answers[0].status}")
                yield answers[0]

    def _clicked(self, session: Session, event: cdp.Runtime.BindingCalled) -> None:
        if event.name != _BINDING:
            return
        url, name, is_taken = decode(event.payload)
        if url.startswith("http"):
            if is_taken:
                self.tab.tasks.start(self._take_apart(session, url, name))
            else:
                self._links[url.partition("#")[0]] = name, event.execution_context_id
            return
        call = cdp.Runtime.CallFunctionOn(
            _TAKE_BLOB,
            arguments=[cdp.CallArgument(url)],
            execution_context_id=event.execution_context_id,
            await_promise=True,
        )
        if self.tab.feature(Downloads).is_ours_to_take:
            if self.tab.is_external:
                self.tab.feature(Downloads).relayed.append(url)
            guid = self._announce(session, RelayedDownload("", "", url, name or "download"))
            self.tab.tasks.start(self._take_blob(guid, _blob_chunks(session, call, url)))
        else:
            call.return_by_value = True
            session.post(call)

    async def _take_blob(self, guid: str, chunks: AsyncGenerator[bytes]) -> None:
        with self._ending(guid):
            self._complete(guid, await self._bring(guid, chunks, 0), 0)

    def _announce(self, session: Session, start: RelayedDownload) -> str:
        start.guid = str(uuid.uuid4())
        session.emit(start, cdp.Page.DownloadWillBegin)
        return start.guid

    @contextlib.contextmanager
    def _ending(self, guid: str) -> Iterator[None]:
        """A download that the block does not complete has failed."""
        reason = "the transfer broke off"
        try:
            yield
        except (SketermError, OSError) as error:
            reason += f": {error}"
        finally:
            if owner := self._transfers.running.get(guid):
                owner.cancel(guid, reason)

    def _complete(self, guid: str, size: int | None, total: int) -> None:
        if size is not None and size >= total:
            self._report(guid, total, size, "completed")

    def _report(self, guid: str, total: int, size: int, state: str = "inProgress") -> bool:
        """False once nobody wants the file any more."""
        if owner := self._transfers.running.get(guid):
            owner.progress(cdp.Browser.DownloadProgress(guid, total, size, state))
        return guid in self._transfers.running

    async def _bring(self, guid: str, chunks: AsyncGenerator[bytes], total: int) -> int | None:
        """Write the file from its start. Returns its size, or None if it is no longer wanted."""
        size = 0
        if not self._report(guid, total, size):
            return None
        self._transfers.folder.mkdir(exist_ok=True)
        with (self._transfers.folder / guid).open("wb") as file:
            async with contextlib.aclosing(chunks):
                async for chunk in chunks:
                    size += await asyncio.to_thread(file.write, chunk)
                    if not self._report(guid, total, size):
                        return None
        return size


def _start_of(response: Paused, frame_id: str, name: str) -> RelayedDownload:
    description = describe(response.url, response.by_name)
    if not name or "filename" in response.by_name.get("content-disposition", ""):
        name = description.name
    if "." not in name:
        name += suffix_of_type(description.content_type)
    return RelayedDownload(frame_id, "", response.url, name, response.status)


def _length(response: Paused) -> int:
    """Of the decoded body. 0 if it is not known."""
    length = response.by_name.get("content-length", "")
    return int(length) if length.isdecimal() and "content-encoding" not in response.by_name else 0


async def _blob_chunks(
    session: Session, call: cdp.Runtime.CallFunctionOn, url: str
) -> AsyncGenerator[bytes]:
    reply = await session.send(call)
    if reply.exception_details or not reply.result.object_id:
        if not url.startswith("data:"):
            raise OSError("the page's Content-Security-Policy lets nobody read the file")
        yield _data_of(url)
        return
    blob = reply.result.object_id
    try:
        handle = f"blob:{(await session.send(cdp.IO.ResolveBlob(blob))).uuid}"
        async with contextlib.aclosing(read_stream(session, handle)) as chunks:
            async for chunk in chunks:
                yield chunk
    finally:
        session.post(cdp.Runtime.ReleaseObject(blob))


def _data_of(url: str) -> bytes:
    from urllib.parse import unquote_to_bytes

    kind, _, data = url.partition("#")[0].partition(",")
    body = unquote_to_bytes(data)
    return base64.b64decode(body + b"==") if kind.lower().endswith(";base64") else body
