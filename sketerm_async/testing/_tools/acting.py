"""Clicks, typing and raw input. Only what a browser does by default happens."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..._wire.errors import FailedError, InvalidArgsError
from ..._wire.input.keys import Chord, Modifier, parse_chord, parse_chords
from ..._wire.page.limits import MAX_CHORDS
from ..._wire.tree.nodes import Node
from ..._wire.tree.queries import find_named
from .._document import Element, role_of, value_of
from .._tab import TabState
from .registry import Arguments, Facts, tab_tool

_MAX_LOAD_MS = 10000


def _target(tab: TabState, arguments: Arguments) -> Node:
    nodes = tab.walk()
    if "id" in arguments:
        for node in nodes:
            if node.id == arguments["id"]:
                return node
        raise FailedError("unknown id: not in the live tree")
    if "name" not in arguments:
        raise InvalidArgsError("give id or name")
    narrowing = {key: arguments.get(key) for key in ("role", "within", "within_text")}
    return find_named(nodes, arguments["name"], nth=arguments["nth"], **narrowing)


async def _follow_up(tab: TabState, arguments: Arguments, url_before: str) -> Facts:
    tab.touch()
    await tab.until(lambda: not tab.loading, min(arguments["timeout_ms"], _MAX_LOAD_MS))
    facts: Facts = {"loading_after": tab.loading, "delta_kind": "none"}
    if tab.document.url != url_before:
        facts["navigated_to"] = tab.document.url
    if arguments["snapshot"] != "none":
        tree = tab.tree(
            "delta", full=arguments["snapshot"] == "full", budget=arguments["max_chars"]
        )
        facts |= {key: value for key, value in tree.items() if key.startswith("delta")}
        facts["delta_kind"] = tree["kind"]
    return facts


def click(tab: TabState, element: Element) -> TabState | None:
    """Returns the popup that it opened, if any."""
    url = tab.document.click(element)
    if url and element.get("target") == "_blank":
        return tab.open_popup(url)
    if url and not url.startswith("javascript:"):
        tab.start_load(url)
    return None


@tab_tool("web_act")
async def act(tab: TabState, arguments: Arguments) -> Facts:
    node, action, document = _target(tab, arguments), arguments["action"], tab.document
    element, url_before = document.element(node.id), document.url
    assert element is not None
    detail = f'{action} on {node.role} "{node.name}" at 0,0'
    if action == "set_value":
        if "value" not in arguments:
            raise InvalidArgsError("set_value needs a value")
        detail = document.set_value(element, arguments["value"])
    elif action == "focus":
        document.focused, detail = element, "focused"
    elif action == "scroll_into_view":
        detail = "already in view (nothing moved)"
    elif action == "click":
        click(tab, element)
    facts = {"id": node.id, "action": action, "acted": True, "detail": detail}
    return facts | await _follow_up(tab, arguments, url_before)


@tab_tool("web_upload")
async def upload(tab: TabState, arguments: Arguments) -> Facts:
    node = _target(tab, arguments)
    element = tab.document.element(node.id)
    if element is None or element.get("type") != "file":
        raise FailedError("the click opened no file picker")
    multiple = element.get("multiple") is not None
    if len(arguments["files"]) > 1 and not multiple:
        raise InvalidArgsError("this input takes one file")
    facts: Facts = {"id": node.id, "uploaded": True, "multiple": multiple}
    facts["files"] = [_describe_file(Path(name)) for name in arguments["files"]]
    return facts | await _follow_up(tab, arguments, tab.document.url)


def _describe_file(path: Path) -> Facts:
    if not (path.is_absolute() and path.is_file()):
        raise InvalidArgsError(f"{path} is not the absolute path of a file")
    return {"path": str(path), "bytes": path.stat().st_size}


def type_text(tab: TabState, text: str) -> None:
    field = tab.document.focused
    if field is not None and role_of(field) == "textbox":
        field.value = value_of(field) + text


def press_chord(tab: TabState, chord: Chord, held: Iterable[str] = ()) -> None:
    document, field = tab.document, tab.document.focused
    if field is None or {*chord.modifiers, *held} - {Modifier.SHIFT}:
        return
    is_text = role_of(field) == "textbox"
    if chord.key.key == "Enter" and field.tag != "textarea":
        if url := document.submit(field) if is_text else document.click(field):
            tab.start_load(url)
    elif chord.key.key == "Backspace" and is_text:
        field.value = value_of(field)[:-1]
    else:
        type_text(tab, chord.key.text.replace("\r", "\n"))


@tab_tool("web_key")
async def key(tab: TabState, arguments: Arguments) -> Facts:
    chords = parse_chords(arguments["keys"], wire_only=True)[:MAX_CHORDS]
    url_before = tab.document.url
    for chord in chords:
        press_chord(tab, chord)
    facts = {"keys": arguments["keys"], "count": len(chords)}
    return facts | await _follow_up(tab, arguments, url_before)


@tab_tool("web_input")
def send_input(tab: TabState, arguments: Arguments) -> Facts:
    events = arguments["events"]
    chords = {e["key"]: parse_chord(e["key"], wire_only=True) for e in events if e["type"] == "key"}
    counts = Counter(dict.fromkeys(("pointer", "wheel", "key", "text"), 0))
    for event in events:
        action = event.get("action", "press")
        counts[event["type"]] += 2 if (event["type"], action) == ("key", "press") else 1
        if event["type"] == "text":
            type_text(tab, event["text"])
        elif event["type"] == "key" and action != "up":
            press_chord(tab, chords[event["key"]])
    tab.touch()
    return {"sent": counts.total(), **counts}


@tab_tool("web_scroll")
def scroll(tab: TabState, arguments: Arguments) -> Facts:
    how = arguments.get("to", "wheel")
    if how == "wheel" and not (arguments["dx"] or arguments["dy"]):
        raise InvalidArgsError("give to, or a dx or dy that is not 0")
    if isinstance(how, int):
        _target(tab, {"id": how})
        how = "scroll_into_view"
    # With no layout, every page fits its viewport.
    position = {"x": 0, "y": 0, "max_y": 0, "viewport": tab.viewport[1]}
    return {"how": how, "before": position, "after": position, "moved": False}
