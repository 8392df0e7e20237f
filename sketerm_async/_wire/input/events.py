"""Raw pointer, wheel, key and text events, as `web_input` and page streams carry them."""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, to_builtins
from msgspec.structs import force_setattr

from ..errors import InvalidArgsError
from ..public import public
from .keys import Chord, Modifier, parse_chord, parse_modifier

MAX_COORDINATE = 1_048_576
MAX_TEXT_BYTES = 4096
# `web_input` is narrower than a stream.
MAX_BATCH_EVENTS = 64
MAX_BATCH_COORDINATE = 65_535


@public
class MouseButton(StrEnum):
    """A mouse button."""

    LEFT = "left"
    MIDDLE = "middle"
    RIGHT = "right"


@public
class PointerAction(StrEnum):
    """The kind of a `PointerEvent`."""

    MOVE = "move"
    DOWN = "down"
    UP = "up"
    LEAVE = "leave"


@public
class KeyAction(StrEnum):
    """The kind of a `KeyEvent`. A `down` stays held until its `up`; a `press` is both."""

    DOWN = "down"
    UP = "up"
    PRESS = "press"


Button = MouseButton | Literal["left", "middle", "right"]
"""A mouse button, as a `MouseButton` or its name."""


def parse_modifiers(names: Collection[str]) -> frozenset[Modifier]:
    """The modifiers in any spelling. One name alone is not taken for its letters."""
    return frozenset(map(parse_modifier, [names] if isinstance(names, str) else names))


class _Event(Struct, frozen=True, kw_only=True, tag_field="type"):
    def _choose(self, field: str, choices: type[StrEnum]) -> None:
        value = getattr(self, field)
        try:
            force_setattr(self, field, choices(value))
        except ValueError:
            raise InvalidArgsError(
                f"{field} must be one of {', '.join(choices)}, not {value!r}"
            ) from None

    def _pixels(self, *fields: str) -> None:
        for field in fields:
            value = getattr(self, field)
            if not (isinstance(value, int | float) and abs(value) <= MAX_COORDINATE):
                raise InvalidArgsError(
                    f"{field} must be a number within ±{MAX_COORDINATE}, not {value!r}"
                )
            force_setattr(self, field, round(value))


@public
class PointerEvent(_Event, frozen=True, kw_only=True, tag="pointer"):
    """A raw mouse move, press or release at `x`, `y`, in CSS pixels of the viewport.

    `clicks` is 2 on the second down and up of a double click, and 3 on a triple click's third.
    """

    action: PointerAction | Literal["move", "down", "up", "leave"] = PointerAction.MOVE
    x: int
    y: int
    button: Button = MouseButton.LEFT
    clicks: int = 1
    modifiers: Collection[str] = frozenset()

    def __post_init__(self) -> None:
        self._choose("action", PointerAction)
        self._choose("button", MouseButton)
        self._pixels("x", "y")
        if self.clicks not in (1, 2, 3):
            raise InvalidArgsError(f"clicks must be 1, 2 or 3, not {self.clicks!r}")
        force_setattr(self, "modifiers", parse_modifiers(self.modifiers))


@public
class WheelEvent(_Event, frozen=True, kw_only=True, tag="wheel"):
    """A raw mouse wheel event at `x`, `y`. A positive `dy` scrolls down, in CSS pixels."""

    x: int
    y: int
    dx: int = 0
    dy: int = 0
    modifiers: Collection[str] = frozenset()

    def __post_init__(self) -> None:
        self._pixels("x", "y", "dx", "dy")
        force_setattr(self, "modifiers", parse_modifiers(self.modifiers))


@public
class KeyEvent(_Event, frozen=True, kw_only=True, tag="key"):
    """A raw event for a key or a combination, such as `"a"`, `"Enter"` or `"Control+a"`."""

    action: KeyAction | Literal["down", "up", "press"] = KeyAction.PRESS
    key: str
    modifiers: Collection[str] = frozenset()

    def __post_init__(self) -> None:
        self._choose("action", KeyAction)
        parse_chord(self.key)
        force_setattr(self, "modifiers", parse_modifiers(self.modifiers))

    @property
    def chord(self) -> Chord:
        """`key`, parsed into its modifiers and its main key."""
        return parse_chord(self.key)


@public
class TextEvent(_Event, frozen=True, kw_only=True, tag="text"):
    """Text inserted at the caret, like a paste: the page sees input events but no keys."""

    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text:
            raise InvalidArgsError("text must be a string that is not empty")
        check_text(self.text)

    def __repr__(self) -> str:
        return f"TextEvent(text=<{len(self.text)} characters>)"


InputEvent = PointerEvent | WheelEvent | KeyEvent | TextEvent
"""A raw input event, for `Page.send_input` or a page stream."""


def check_text(text: str) -> None:
    """Refuse what cannot be entered into a page, without echoing it."""
    if not isinstance(text, str):
        raise InvalidArgsError(f"text must be a string, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InvalidArgsError(f"text has a lone surrogate at index {error.start}") from None


def split_text(text: str) -> Iterator[str]:
    """Cut `text` between characters into pieces that fit one message."""
    start = 0
    while start < len(text):
        window = text[start : start + MAX_TEXT_BYTES].encode()[:MAX_TEXT_BYTES]
        piece = window.decode(errors="ignore")
        start += len(piece)
        yield piece


def click_events(
    x: int, y: int, *, button: Button = "left", count: int = 1, modifiers: Collection[str] = ()
) -> list[InputEvent]:
    """Move to a point, then press and release a button `count` times."""
    return [
        PointerEvent(x=x, y=y, modifiers=modifiers),
        *(
            PointerEvent(action=edge, x=x, y=y, button=button, clicks=n + 1, modifiers=modifiers)
            for n in range(count)
            for edge in (PointerAction.DOWN, PointerAction.UP)
        ),
    ]


def chord_events(chord: Chord) -> list[InputEvent]:
    """A chord as fingers play it: each modifier goes down, the key is pressed, and they go up."""
    names: list[str] = list(chord.modifiers)
    # Sketerm has one name for both keys of a modifier.
    name = chord.key.code if chord.key.location == 2 else chord.key.wire or chord.key.code
    return [
        *(KeyEvent(action="down", key=m, modifiers=names[: n + 1]) for n, m in enumerate(names)),
        KeyEvent(key=name, modifiers=names),
        *(
            KeyEvent(action="up", key=names[n], modifiers=names[:n])
            for n in range(len(names))[::-1]
        ),
    ]


def _check_batch_range(fields: dict[str, Any]) -> None:
    if any(abs(fields.get(name, 0)) > MAX_BATCH_COORDINATE for name in ("x", "y", "dx", "dy")):
        raise InvalidArgsError(f"positions and deltas must be within ±{MAX_BATCH_COORDINATE}")


def events_to_wire(events: Iterable[InputEvent]) -> list[dict[str, Any]]:
    """The `events` of `web_input`."""
    items: list[dict[str, Any]] = []
    for event in events:
        if isinstance(event, TextEvent):
            items += ({"type": "text", "text": piece} for piece in split_text(event.text))
            continue
        if not isinstance(event, _Event):
            raise InvalidArgsError(f"expected an input event, not {type(event).__name__}")
        item = to_builtins(event)
        _check_batch_range(item)
        items.append(item)
    return items


def event_from_wire(item: Any) -> InputEvent:
    """One of the `events` of `web_input`. Unknown keys are ignored, as Sketerm ignores them."""
    kinds: dict[str, type[InputEvent]] = {
        "pointer": PointerEvent,
        "wheel": WheelEvent,
        "key": KeyEvent,
        "text": TextEvent,
    }
    kind = kinds.get(str(item.get("type"))) if isinstance(item, dict) else None
    if kind is None:
        raise InvalidArgsError(f"an event's type must be one of {', '.join(kinds)}")
    fields = {name: item[name] for name in kind.__struct_fields__ if name in item}
    try:
        if "clicks" in fields:
            fields["clicks"] = min(max(fields["clicks"], 1), 3)
        event = kind(**fields)
    except TypeError as error:
        raise InvalidArgsError(f"bad {item['type']} event: {error}") from None
    _check_batch_range(fields)
    return event
