"""The downloads of a tab, whoever starts them.

Chromium writes each one under its own id in the engine's temporary directory, so a name from
the web never decides where bytes go. Only a complete file gets its real name.
"""

from __future__ import annotations

import asyncio
import time
from collections import deque
from pathlib import Path
from weakref import WeakSet

from msgspec.structs import replace

from ..._wire.arguments.facts import LoadResult
from ..._wire.arguments.network import DownloadRow, DownloadState
from ..._wire.arguments.opening import OpenOptions
from ..._wire.network.kinds import BlockReason
from ..._wire.page.navigation import Outcome, without_credentials
from .. import cdp
from ..chromium.devtools import Session, Target
from ..chromium.pages import Pages
from ..core.destinations import absolute, move_into
from ..core.identity import Identity, running_in
from ..core.loads import Load
from ..core.tab import Feature, LoadArguments, Tab
from ..engine import Engine
from ..policy.guard import Guard

# What one page may store unasked.
MAX_FILES = 1000
MAX_BYTES = 16 * 2**30
_NOT_RELAYED = (
    "the browser that we attached to began it before we could take it, and may have it in its own "
    "download folder. Ask for the URL with download()"
)


class RelayedDownload(cdp.Page.DownloadWillBegin):
    """The start of one whose bytes a `DownloadRelay` brings."""

    status: int | None = None


class Download:
    """One file. `path` is where it is, or will be once it is done."""

    def __init__(self, number: int, url: str, path: Path) -> None:
        self.number = number
        # A data: URL is the whole file.
        self.url = url[:100] if url.startswith("data:") else url
        self.path = path
        self.state: DownloadState = "pending"
        self.size = 0
        self.sha256 = ""
        self.reason = ""
        self.status: int | None = None
        self.temporary = self.by_page = False
        self.load: Load | None = None

    def is_over(self) -> bool:
        return self.state not in ("pending", "running")

    def fail(self, reason: str, state: DownloadState = "failed") -> None:
        self.state, self.reason = state, reason
        if self.load:
            self.load.download_error = reason

    def wire_form(self) -> DownloadRow:
        return DownloadRow(
            url=without_credentials(self.url),
            path=str(self.path),
            state=self.state,
            bytes=self.size,
            sha256=self.sha256,
            reason=self.reason,
            status=self.status,
            outlives_instance=not self.temporary,
        )


class Transfers:
    """The engine's folder for downloads, and Chromium's reports on those under way."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.folder = engine.settings.runtime_dir / "downloads"
        self.running: dict[str, Downloads] = {}
        self._roots: WeakSet[Session] = WeakSet()
        self._identities: WeakSet[Identity] = WeakSet()

    def allow(self, identity: Identity) -> None:
        root = identity.root
        if root not in self._roots:
            self._roots.add(root)
            pages = identity.pages
            root.on(cdp.Browser.DownloadProgress, lambda event: self._progress(event, pages))
        if identity not in self._identities:
            self._identities.add(identity)
            root.post(
                cdp.Browser.SetDownloadBehavior(
                    "allowAndName", identity.context_id, str(self.folder), events_enabled=True
                )
            )

    def _progress(self, event: cdp.Browser.DownloadProgress, pages: Pages) -> None:
        guid = event.guid
        if owner := self.running.get(guid):
            owner.progress(event)
        elif event.state == "completed":
            # A small file is complete before it can be cancelled.
            self.engine.tasks.start(asyncio.to_thread((self.folder / guid).unlink, missing_ok=True))
        elif event.state == "inProgress":
            # Nobody wants it, and the event does not say whose it is.
            for identity in running_in(self.engine, pages).values():
                pages.root.post(
                    cdp.Browser.CancelDownload(guid=guid, browser_context_id=identity.context_id)
                )


class Downloads(Feature):
    """Files go to `directory` if there is one. Otherwise they last as long as the engine."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.log: deque[Download] = deque(maxlen=MAX_FILES)
        self.total = 0
        self.accept = True
        self.directory: Path | None = None
        self.max_bytes = MAX_BYTES
        # The URLs that a `DownloadRelay` has taken, and that the browser will report all the same.
        self.relayed: deque[str] = deque(maxlen=16)
        self.is_configured = False
        self._stored_files = self._stored_bytes = 0
        self._running: dict[str, Download] = {}
        self._transfers = tab.engine.service(Transfers)

    @property
    def is_ours_to_take(self) -> bool:
        """What a person downloads in a tab of theirs stays theirs."""
        return not self.tab.is_external or self.tab.is_driven

    async def configure(self, arguments: OpenOptions) -> None:
        self.accept = arguments.accept_downloads
        self.directory = absolute(arguments.download_dir) if arguments.download_dir else None
        self.is_configured = True

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Downloads)
        self.accept, self.directory = theirs.accept, theirs.directory
        self.is_configured = True

    def attach(self, target: Target) -> None:
        if target.type == "page":
            # A tab that a person opened is like the others in its window.
            for other in () if self.is_configured else self.tab.siblings:
                if other.feature(Downloads).is_configured:
                    self.inherit(other)
            self.accept = self.accept and not self.tab.feature(Guard).untrusted
            if self.accept and not self.tab.engine.settings.is_attached:
                self._transfers.allow(self.tab.identity)
        target.session.on(cdp.Page.DownloadWillBegin, self._began)

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        """A load that turned into a download is over when the file is."""
        load, report = self.tab.loads.last, result.navigation
        if report and report.outcome is Outcome.DOWNLOAD and load.request:
            for download in [each for each in self.log if each.load is load]:
                left = load.request.started + arguments.timeout - time.monotonic()
                is_over = await self.tab.until(download.is_over, timeout=left)
                result.navigation = replace(
                    report, settled=is_over, download_path=load.download_path
                )

    def close(self) -> None:
        for guid in list(self._running):
            self.cancel(guid, "the page was closed")

    def add(self, url: str, path: Path) -> Download:
        self.total += 1
        self.log.append(download := Download(self.total, url, path))
        return download

    def progress(self, event: cdp.Browser.DownloadProgress) -> None:
        guid = event.guid
        download = self._running[guid]
        arrived = int(event.received_bytes) - download.size
        self._stored_bytes += arrived
        download.size += arrived
        # A download is no longer one of the page's requests, which are all that a policy sees.
        if active := self.tab.feature(Guard).active:
            active.received(max(arrived, 0))
        spent = active and active.ledger.exhausted
        expected = self._stored_bytes + max(event.total_bytes - download.size, 0)
        if spent in (BlockReason.BYTE_CAP, BlockReason.DEADLINE):
            self.cancel(guid, f"blocked by policy ({spent})")
        elif expected > self.max_bytes:
            self.cancel(guid, f"it is over the limit of {self.max_bytes:,} bytes")
        elif event.state == "canceled":
            self.cancel(guid, "the transfer broke off")
        elif event.state == "completed":
            self.tab.engine.tasks.start(self._finish(guid, self._forget(guid)))

    def _began(self, event: cdp.Page.DownloadWillBegin) -> None:
        tab, load = self.tab, self.tab.loads.last
        if not isinstance(event, RelayedDownload) and event.url in self.relayed:
            self.relayed.remove(event.url)
            tab.notify()
            return
        if not self.is_ours_to_take:
            return
        # Chromium closes a popup that was opened only for a download, so its opener takes over.
        if tab.opener and tab.url == "about:blank":
            tab.opener.feature(Downloads).track(event, None)
        else:
            is_load = load.is_download and load.url.partition("#")[0] == event.url.partition("#")[0]
            is_new = all(each.load is not load for each in self.log)
            self.track(event, load if is_load and is_new else None)

    def track(self, event: cdp.Page.DownloadWillBegin, load: Load | None) -> None:
        from ..._wire.page.file_names import safe_name

        guid = event.guid
        folder = self.directory or self._transfers.folder / f"{guid}.d"
        download = self._running[guid] = self.add(
            event.url, folder / safe_name(event.suggested_filename)
        )
        download.state, download.load = "running", load
        download.by_page, download.temporary = True, self.directory is None
        self._transfers.running[guid] = self
        self._stored_files += 1
        if load:
            download.status, load.download_name = load.navigation().status, download.path.name
        if isinstance(event, RelayedDownload):
            download.status = event.status or download.status
        if not self.accept:
            self.cancel(guid, "this page does not accept downloads")
        elif self.tab.engine.settings.is_attached and not isinstance(event, RelayedDownload):
            self._forget(guid).fail(_NOT_RELAYED)
            self.tab.notify()
        elif self._stored_files > MAX_FILES:
            self.cancel(guid, f"a page may download {MAX_FILES:,} files unasked")
        for callback in self.tab.loads.on_download:
            callback(download.number, download.url, download.path.name)
        self.tab.loads.changed()

    def stop(self, download: Download) -> None:
        for guid in [guid for guid, each in self._running.items() if each is download]:
            self.cancel(guid, "it was cancelled")

    def _forget(self, guid: str) -> Download:
        del self._transfers.running[guid]
        return self._running.pop(guid)

    def cancel(self, guid: str, reason: str) -> None:
        download, identity = self._forget(guid), self.tab.identity
        self._stored_bytes -= download.size
        download.fail(reason)
        identity.root.post(
            cdp.Browser.CancelDownload(guid=guid, browser_context_id=identity.context_id)
        )
        unlink = (self._transfers.folder / guid).unlink
        self.tab.engine.tasks.start(asyncio.to_thread(unlink, missing_ok=True))
        self.tab.notify()

    async def _finish(self, guid: str, download: Download) -> None:
        try:
            await asyncio.to_thread(_store, self._transfers.folder / guid, download)
        except OSError as error:
            download.fail(f"cannot write {download.path}: {error.strerror}")
        else:
            download.state = "done"
            if download.load:
                download.load.download_path = str(download.path)
        self.tab.loads.changed()


def _store(source: Path, download: Download) -> None:
    import hashlib

    try:
        with source.open("rb") as file:
            download.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        download.path = move_into(source, download.path.parent, download.path.name)
    finally:
        source.unlink(missing_ok=True)
