"""One tab of the scripted server."""

import dataclasses
import http
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

import anyio

from .._wire.network.capture_store import CaptureStore, Entry
from .._wire.network.kinds import BlockReason, ResourceType
from .._wire.network.policy_rules import LATCHING
from .._wire.public import public
from .._wire.tree.nodes import Node
from .._wire.tree.writer import delta_lines, fit_lines, tree_header, tree_lines
from .._wire.urls import join_url
from ._document import Document
from ._guard import Guard
from ._stream import ScriptedStream
from ._transport import Signal
from ._web import Resource, Web, normalize, persistence

BLANK = "about:blank"

MAX_REDIRECTS = 20
_STATUS_TEXTS = {status.value: status.phrase for status in http.HTTPStatus}


@dataclasses.dataclass
class _Load:
    navigation: dict[str, Any]
    html: str | None
    ends_at: float
    step: int | None


@public
class ScriptedTab:
    """A tab of a `ScriptedSketerm`. A test uses it to inspect the page, or to act as its script."""

    def __init__(self, state: "TabState") -> None:
        self._state = state

    @property
    def handle(self) -> int:
        """The tab's id, the same as `Page.handle`."""
        return self._state.handle

    @property
    def url(self) -> str:
        """The tab's current URL."""
        return self._state.document.url

    @property
    def title(self) -> str:
        """The page's title."""
        return self._state.document.title

    @property
    def html(self) -> str:
        """The page's HTML, including what was typed, checked and selected."""
        return self._state.document.html

    @property
    def viewport(self) -> tuple[int, int]:
        """The page's width and height."""
        return self._state.viewport

    @property
    def stream(self) -> ScriptedStream:
        """The server's end of the tab's latest stream. Raises `LookupError` if it has had none."""
        if self._state.stream is None:
            raise LookupError(f"no stream was opened on tab {self.handle}")
        return self._state.stream

    def set_html(self, html: str) -> None:
        """Replace the page's content, as its script might. Old refs become stale."""
        self._state.show(self.url, html, same_document=True)

    def log(self, text: str, *, level: str = "log") -> None:
        """Write a line to the page's console."""
        self._state.console.append((level, text))

    def open_popup(self, url: str) -> "ScriptedTab":
        """Open a popup, as the page's script might, and return its tab."""
        return ScriptedTab(self._state.open_popup(url))

    def fetch(self, url: str, *, method: str = "GET", body: str | bytes = b"") -> None:
        """Make a request, as the page's script might.

        It is checked, logged and captured at once.
        """
        data = body.encode() if isinstance(body, str) else body
        self._state.fetch(join_url(self.url, url), method.upper(), data)

    def expire(self) -> None:
        """Close the tab with no notice, as Sketerm does when one has been idle for too long."""
        self._state.world.expired.add(self.handle)
        self._state.close()


class TabState:
    """A tab's state. A load ends when the clock says so: nothing runs between calls."""

    def __init__(
        self, world: "Web[TabState]", options: Mapping[str, Any], context: int, guard: Guard | None
    ) -> None:
        self.world = world
        self.guard = guard
        self.capture = CaptureStore(options["capture"]) if "capture" in options else None
        self.options = options
        self.context = context
        self.handle = world.new_handle()
        self.viewport = (options["width"], options["height"])
        self.max_fps = options.get("max_fps", world.capabilities["web_default_max_fps"])
        self.stream: ScriptedStream | None = None
        self.changed = Signal()
        self.console: list[tuple[str, str]] = []
        self.requests: list[dict[str, Any]] = []
        self.downloads: list[dict[str, Any]] = []
        self.navigation: dict[str, Any] = {}
        #: How the document that is shown was loaded.
        self.shown: dict[str, Any] = {}
        self.popups: list[TabState] = []
        self.blocking = True
        self.last_eval: bytes | None = None
        self.eval_parts: dict[str, list[str]] = {}
        self.history: list[str] = []
        self.position = -1
        self.documents = self.revision = self.paints = 0
        self._node_ids = itertools.count(1)
        self._document = Document(BLANK, "", self._node_ids)
        self._load: _Load | None = None
        self._walked: list[Node] = []
        self._new_document = True
        self._sent: tuple[int, int, list[Node]] = (0, 0, [])
        world.tabs[self.handle] = self

    @property
    def document(self) -> Document:
        self._catch_up()
        return self._document

    @property
    def loading(self) -> bool:
        self._catch_up()
        return self._load is not None

    @property
    def frame_size(self) -> tuple[int, int]:
        return self.world.frame_size or self.viewport

    @property
    def identity(self) -> str:
        if self.options.get("profile"):
            return "named"
        return "ephemeral" if self.options["ephemeral"] else "default"

    def head(self) -> dict[str, Any]:
        """The facts that lead nearly every answer."""
        url = self.document.url
        scheme, slashes, rest = url.partition("://")
        facts = {
            "backend": "headless",
            "view": self.handle,
            "url": url,
            "origin": f"{scheme}://{rest.split('/')[0]}" if slashes else f"{url.split(':')[0]}:",
            "title": self.document.title,
            "loading": self.loading,
            "route": self.options["route"],
            "persistence": persistence(self.identity, self.options.get("profile")),
        }
        if self.world.is_engine and self.navigation:
            facts["last_navigation"] = self.navigation | {"settled": not self.loading}
        if "label" in self.options:
            facts["label"] = self.options["label"]
        if self.navigation.get("outcome") == "network_error":
            failed = self.navigation
            facts["load_error"] = {"code": -2, "url": failed["url"], "msg": failed["error"]}
        if self.guard and (reason := self.guard.exhausted):
            facts |= {"policy_exhausted": True, "policy_exhausted_reason": reason}
        return facts

    def refusal(self, url: str, kind: ResourceType, *, hop: bool = False) -> BlockReason | None:
        """Why the policy refuses a request, if it does."""
        return self.guard.refusal(url, kind, hop=hop) if self.guard else None

    def close(self) -> None:
        self.world.tabs.pop(self.handle, None)
        self.changed.notify()

    def open_popup(self, url: str) -> "TabState":
        popup = TabState(self.world, self.options, self.context, self.guard)
        popup.start_load(url)
        self.popups.append(popup)
        self.changed.notify()
        return popup

    def show(self, url: str, html: str, *, same_document: bool = False) -> None:
        self._document = Document(url, html, self._node_ids)
        self._new_document |= not same_document
        self.touch()

    def touch(self) -> None:
        self.paints += 1
        self.changed.notify()

    async def until(self, holds: Callable[[], object], timeout_ms: int) -> bool:
        """Wait for a condition on this tab. False if the time ran out."""
        with anyio.move_on_after(timeout_ms / 1000):
            while not holds():
                if self.handle not in self.world.tabs:
                    raise self.world.gone(f"tab {self.handle} was closed")
                with anyio.CancelScope(deadline=self._load.ends_at if self._load else math.inf):
                    await self.changed.wait()
            return True
        return False

    def start_load(self, url: str, *, step: int | None = None) -> None:
        """Begin a navigation. `step` moves in the history, where None adds to it."""
        url = normalize(url)
        navigation: dict[str, Any] = {
            **dict.fromkeys(("status", "status_text", "content_type", "error", "blocked_reason")),
            "url": url,
            "requested_url": url,
            "redirects": [],
            "detail": True,
        }
        self.navigation = {**navigation, "outcome": "pending"}
        html, delay = None, 0.0
        if step is None and "#" in url and url.split("#")[0] == self._document.url.split("#")[0]:
            navigation["outcome"] = "no_request"
        else:
            html, delay = self._request(navigation)
        self._load = _Load(navigation, html, anyio.current_time() + delay, step)
        self._catch_up()

    def stop_load(self) -> None:
        if self.loading:
            self._load = None
            self.navigation["outcome"] = "aborted"

    def fetch(self, url: str, method: str, body: bytes) -> None:
        for hops in itertools.count():
            if self._judge(url, ResourceType.XHR, method, hops > 0):
                break
            resource = self._exchange(url, ResourceType.XHR, method, body, hops)
            if resource.location is None:
                break
            url = join_url(url, resource.location)
            if resource.status not in (307, 308):
                method, body = "GET", b""
        self.changed.notify()

    def _log(self, url: str, kind: ResourceType, method: str, **facts: Any) -> dict[str, Any]:
        row = {"seq": len(self.requests) + 1, "type": kind.value, "method": method, "url": url}
        self.requests.append(row | facts)
        return self.requests[-1]

    def _judge(self, url: str, kind: ResourceType, method: str, hop: bool) -> BlockReason | None:
        if reason := self.refusal(url, kind, hop=hop):
            self._log(url, kind, method, blocked=True, reason=reason)
        return reason

    def _exchange(
        self, url: str, kind: ResourceType, method: str, body: bytes, hops: int
    ) -> Resource:
        """One allowed request: answered, logged, booked and captured."""
        resource = self.world.resource(url)
        if hops > MAX_REDIRECTS:
            resource = Resource(error="net::ERR_TOO_MANY_REDIRECTS")
        row = self._log(url, kind, method, blocked=False, duration_ms=int(resource.delay * 1000))
        if resource.error:
            row["error"] = resource.error
        else:
            row.update(status=resource.status, size=len(resource.data), mime=resource.content_type)
            if self.guard:
                self.guard.received(len(resource.data))
        entry = Entry(seq=row["seq"], url=url, method=method, type=kind.value, error=resource.error)
        headers = [] if resource.error else [("Content-Type", resource.content_type)]
        store = self.capture
        if store and store.begin(entry) and store.answered(entry, row.get("status", 0), headers):
            store.add(entry, entry.request, body)
            store.add(entry, entry.response, resource.data)
            store.finish(entry)
        return resource

    def _request(self, navigation: dict[str, Any]) -> tuple[str | None, float]:
        delay = 0.0
        while True:
            url = navigation["url"]
            kind, hop = ResourceType.DOCUMENT, bool(navigation["redirects"])
            if url != BLANK and (reason := self._judge(url, kind, "GET", hop)):
                navigation.update(outcome="blocked", blocked_reason=reason)
                # A spent budget leaves the old page readable.
                return None if reason in LATCHING else "", delay
            if not url.startswith(("http:", "https:")):
                navigation["outcome"] = "non_http"
                return unquote(url.partition(",")[2]) if url.startswith("data:") else "", delay
            resource = self._exchange(url, kind, "GET", b"", len(navigation["redirects"]))
            delay += resource.delay
            if resource.error:
                navigation.update(outcome="network_error", error=resource.error)
                return "", delay
            if resource.location is None:
                break
            navigation["redirects"] = [
                *navigation["redirects"],
                {"url": url, "status": resource.status},
            ]
            navigation["url"] = join_url(url, resource.location)
        navigation.update(status=resource.status, content_type=resource.content_type)
        navigation.update(size=len(resource.data), status_text=_STATUS_TEXTS.get(resource.status))
        if isinstance(resource.body, bytes):
            navigation["outcome"] = "download"
            return None, delay
        navigation["outcome"] = "page" if resource.status < 400 else "http_error"
        return resource.body, delay

    def _catch_up(self) -> None:
        load = self._load
        if load is None or anyio.current_time() < load.ends_at:
            return
        self._load, self.navigation = None, load.navigation
        url = load.navigation["url"]
        if load.html is not None:
            self.shown = load.navigation
            self.show(url, load.html)
        elif load.navigation["outcome"] == "no_request":
            self._document.url = url
        else:
            return
        if load.step is None:
            self.history[self.position + 1 :] = [url]
        self.position += 1 if load.step is None else load.step

    def walk(self) -> list[Node]:
        """The live tree. Counts a new document or revision if it finds one."""
        nodes = self.document.nodes()
        self.documents += self._new_document
        self.revision += self._new_document or nodes != self._walked
        self._walked, self._new_document = nodes, False
        return nodes

    def tree(self, key: str, *, full: bool, budget: int = 32000, detail: int = 1) -> dict[str, Any]:
        """The facts for a tree or a delta under `key`. What it holds counts as seen."""
        nodes = self.walk()
        document, revision, sent = self._sent
        self._sent = (self.documents, self.revision, nodes)
        if full or document != self.documents or sent[0].id != nodes[0].id:
            kind, header = "full", tree_header(self.documents, self.revision, self.document.url)
            lines = tree_lines(nodes, detail)
        else:
            kind, header = "delta", f"delta rev {revision}->{self.revision}"
            lines = delta_lines(sent, nodes, detail)
        facts = {"kind": kind, "document": self.documents, "revision": self.revision}
        return facts | within_budget(key, [header, *lines], budget)


def within_budget(key: str, lines: list[str], budget: int) -> dict[str, Any]:
    """The facts for tree text under `key`, cut at a line's end after `budget` bytes."""
    text, shown = fit_lines(lines, budget, "use scope", lambda line: len(line.encode()))
    if shown == len(lines):
        return {key: text}
    return {key: text, f"{key}_truncated": True, f"{key}_total_lines": len(lines)}
