"""Nodes, and what a page stores."""

from collections.abc import Sequence
from typing import Any

from msgspec import field

from .base import Command, Data, Event
from .runtime import RemoteObject


class Node(Data):
    backend_node_id: int
    child_node_count: int = 0
    children: "tuple[Node, ...] | None" = None
    attributes: tuple[str, ...] = ()
    shadow_root_type: str | None = None
    frame_id: str = ""
    shadow_roots: "tuple[Node, ...]" = ()


class EventListener(Data):
    type: str
    backend_node_id: int = 0


class DescribedNode(Data):
    node: Node


class FrameOwner(Data):
    backend_node_id: int


class Markup(Data):
    outer_html: str = field(name="outerHTML")


class ResolvedNode(Data):
    object: RemoteObject


class Listeners(Data):
    listeners: tuple[EventListener, ...]


class Cookies(Data):
    cookies: tuple[dict[str, Any], ...]


class DOM:
    class DescribeNode(Command[DescribedNode]):
        backend_node_id: int | None = None
        object_id: str | None = None
        depth: int | None = None
        pierce: bool | None = None

    class GetFrameOwner(Command[FrameOwner]):
        frame_id: str

    class GetOuterHTML(Command[Markup]):
        object_id: str | None = None
        include_shadow_dom: bool | None = field(default=None, name="includeShadowDOM")

    class ResolveNode(Command[ResolvedNode]):
        backend_node_id: int | None = None
        object_group: str | None = None
        execution_context_id: int | None = None

    class SetFileInputFiles(Command[None]):
        files: Sequence[str]
        backend_node_id: int | None = None
        object_id: str | None = None


class DOMDebugger:
    class GetEventListeners(Command[Listeners]):
        object_id: str
        depth: int | None = None
        pierce: bool | None = None


class DOMStorage:
    class Disable(Command[None]): ...

    class Enable(Command[None]): ...

    class DomStorageItemRemoved(Event):
        key: str


class Storage:
    class ClearCookies(Command[None]):
        browser_context_id: str | None = None

    class ClearDataForOrigin(Command[None]):
        origin: str
        storage_types: str

    class GetCookies(Command[Cookies]):
        browser_context_id: str | None = None

    class SetCookies(Command[None]):
        cookies: Sequence[dict[str, Any]]
        browser_context_id: str | None = None
