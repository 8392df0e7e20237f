"""Downloads in a browser that we attached to, whose disk and download folder are not ours.

DevTools can redirect downloads only for a whole profile. So the bytes are taken before the browser
makes a file of them, brought over the connection, and reported as Chromium itself would.
"""

import asyncio
import base64
import contextlib
import re
import uuid
from collections.abc import AsyncGenerator, Awaitable, Iterator

from ..._reader.documents.kinds import describe
from ..._wire.codec import decode
from ..._wire.errors import SketermError
from ..._wire.media_types import suffix_of_type
from ..._wire.page.fetching import NO_BODY_STATUSES
from .. import cdp
from ..chromium.devtools import Session, Target, read_stream
from ..chromium.remote.pages import RemotePages
from ..core.tab import Feature, Tab
from ..navigation.responses import Paused
from .transfers import Downloads, RelayedDownload, Transfers

_WORLD = _BINDING = "sketermDownloads"
# A page may revoke a blob's URL right after the click, so the fetch begins within it.
_WATCH = """if (!globalThis.blobs) {
  globalThis.blobs = new Map();
  globalThis.navigation?.addEventListener("navigate", (event) => {
    if (event.downloadRequest === null) return;
    const url = event.destination.url;
    if (/^(blob|data):/.test(url)) {
      blobs.set(url, fetch(url).then((response) => response.blob()));
      if (%s) event.preventDefault();
    }
    sketermDownloads(JSON.stringify([url, event.downloadRequest]));
  });
}"""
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
        self._names: dict[str, str] = {}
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
        name = self._names.pop(response.url, "")
        if not name or "filename" in response.by_name.get("content-disposition", ""):
            name = description.name
        if "." not in name:
            name += suffix_of_type(kind)
        is_encoded = "content-encoding" in response.by_name
        length = "" if is_encoded else response.by_name.get("content-length", "")
        start = RelayedDownload(event.frame_id, "", response.url, name, response.status)
        if not event.network_id:
            self.tab.feature(Downloads).relayed.append(response.url)
        task = self._begin(
            target.session, start, int(length) if length.isdecimal() else 0, response.chunks()
        )
        task.add_done_callback(lambda _: response.abort())

    def _clicked(self, session: Session, event: cdp.Runtime.BindingCalled) -> None:
        if event.name != _BINDING:
            return
        url, name = decode(event.payload)
        if url.startswith("http"):
            self._names = {url.partition("#")[0]: name}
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
            start = RelayedDownload("", "", url, name or "download")
            self._begin(session, start, 0, _blob_chunks(session, call, url))
        else:
            call.return_by_value = True
            session.post(call)

    def _begin(
        self, session: Session, start: RelayedDownload, size: int, chunks: AsyncGenerator[bytes]
    ) -> asyncio.Future[None]:
        start.guid = str(uuid.uuid4())
        session.emit(start, cdp.Page.DownloadWillBegin)
        return self.tab.tasks.start(self._bring(start.guid, size, chunks))

    async def _bring(self, guid: str, total: int, chunks: AsyncGenerator[bytes]) -> None:
        transfers, size = self.tab.engine.service(Transfers), 0

        def report(state: str) -> bool:
            """False once nobody wants the file any more."""
            if owner := transfers.running.get(guid):
                owner.progress(cdp.Browser.DownloadProgress(guid, total, size, state))
            return guid in transfers.running

        if not report("inProgress"):
            return
        try:
            transfers.folder.mkdir(exist_ok=True)
            with (transfers.folder / guid).open("wb") as file:
                async with contextlib.aclosing(chunks):
                    async for chunk in chunks:
                        size += await asyncio.to_thread(file.write, chunk)
                        if not report("inProgress"):
                            return
            report("completed" if size >= total else "canceled")
        except (SketermError, OSError) as error:
            if owner := transfers.running.get(guid):
                owner.cancel(guid, f"the transfer broke off: {error}")
        finally:
            report("canceled")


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
