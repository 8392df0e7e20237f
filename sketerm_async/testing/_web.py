"""All that the scripted server holds: its web, its tabs and its profiles."""

import dataclasses
import html
import random
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

import anyio.abc

from .._wire.errors import InvalidArgsError, NotFoundError, PageClosedError
from .._wire.network.policy import NetworkPolicy
from .._wire.urls import normalize_url
from ._stream import ScriptedStream

T = TypeVar("T")

IDLE_CLOSE_SECS = 1800

#: For work that outlasts a call, and ends with the connection that the call came on.
CONNECTION_TASKS: ContextVar[anyio.abc.TaskGroup] = ContextVar("connection_tasks")


@dataclasses.dataclass(frozen=True)
class Resource:
    """What a URL answers."""

    body: str | bytes = ""
    status: int = 200
    content_type: str = "text/html"
    delay: float = 0
    location: str | None = None
    error: str | None = None

    @property
    def data(self) -> bytes:
        return self.body if isinstance(self.body, bytes) else self.body.encode(errors="replace")


def normalize(url: str) -> str:
    if href := normalize_url(url):
        return href
    raise InvalidArgsError(f"{url!r} is not an absolute URL")


def persistence(identity: str, profile: str | None = None) -> dict[str, Any]:
    durable = identity == "named"
    return {
        "identity": identity,
        "durable": durable,
        "profile": profile,
        "store": None,
        "flushed": "periodic" if durable else "never",
        "reason": None,
    }


class Web(Generic[T]):
    def __init__(self, capabilities: Mapping[str, Any]) -> None:
        self.capabilities = capabilities
        self.resources: dict[str, Resource] = {}
        self.evals: list[tuple[str, Any]] = []
        self.stream_scripts: list[ScriptedStream] = []
        self.tabs: dict[int, T] = {}
        self.expired: set[int] = set()
        self.profiles: dict[str, int] = {}
        self.profile_policies: dict[str, NetworkPolicy] = {}
        self.contexts = 0
        self.route_exits: dict[str, str | None] = {}
        self.frame_size: tuple[int, int] | None = None
        #: Cookies and origins, by context.
        self.storage: dict[int, dict[str, list[Any]]] = {}
        self._used_handles: set[int] = set()
        # Seeded, so that a test's failure repeats; random, so that no test counts on an order.
        self._random = random.Random(0)

    @property
    def is_engine(self) -> bool:
        return "overlap" in self.capabilities.get("web_extensions", ())

    def store(self, context: int, state: Mapping[str, Any]) -> None:
        stored = self.storage.setdefault(context, {"cookies": [], "origins": []})
        for kind, keys in (("cookies", ("name", "domain", "path")), ("origins", ("origin",))):
            both = (*stored[kind], *state.get(kind, ()))
            stored[kind] = list({tuple(map(each.get, keys)): each for each in both}.values())

    def new_handle(self) -> int:
        while (handle := self._random.randint(1, 1048575)) in self._used_handles:
            pass
        self._used_handles.add(handle)
        return handle

    def new_context(self) -> int:
        self.contexts += 1
        return self.contexts

    def gone(self, message: str) -> NotFoundError:
        """Sketerm has one error for a missing element and a missing page."""
        return PageClosedError(message) if self.is_engine else NotFoundError(message)

    def add(self, url: str, resource: Resource) -> None:
        self.resources[normalize(url).partition("#")[0]] = resource

    def resource(self, url: str) -> Resource:
        """What was added for `url`, or else for it without its query, or else a small page."""
        url = url.partition("#")[0]
        name = html.escape(url)
        return (
            self.resources.get(url)
            or self.resources.get(url.partition("?")[0])
            or Resource(
                f"<!DOCTYPE html><title>{name}</title><h1>{name}</h1>"
                '<p>A page of the scripted server.</p><a href="/more">More</a>'
            )
        )
