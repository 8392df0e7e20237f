import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async._wire.errors import InvalidArgsError, UnavailableError
from sketerm_async._wire.input.events import (
    KeyEvent,
    PointerEvent,
    TextEvent,
    WheelEvent,
    event_from_wire,
    events_to_wire,
    split_text,
)
from sketerm_async._wire.input.keys import parse_chord, parse_chords, physical_key

CASES = json.loads((Path(__file__).parent / "data/stream-cases.json").read_text())
NAMES = CASES["key_names"]
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.mark.parametrize("name", NAMES["accept"] + NAMES["accept_newest_only"])
def test_wire_names_are_read_and_respelled(name):
    chord = parse_chord(name, wire_only=True)
    assert parse_chord(chord.wire, wire_only=True) == chord == parse_chord(name)


@pytest.mark.parametrize("name", NAMES["refuse"])
def test_other_names_are_refused_on_the_wire(name):
    with pytest.raises(InvalidArgsError):
        parse_chord(name, wire_only=True)


def test_physical_keys():
    assert {code: physical_key(code) for code in CASES["physical_keys"]} == CASES["physical_keys"]
    for code in CASES["physical_keys_refused"]:
        with pytest.raises(InvalidArgsError):
            physical_key(code)


@pytest.mark.parametrize(
    ("name", "wire"),
    [
        ("KeyA", "a"),
        ("Shift+KeyA", "shift+A"),
        ("Shift+Digit1", "shift+!"),
        ("shift+/", "shift+/"),
        ("ControlLeft+ArrowLeft", "ctrl+Left"),
        ("Control++", "ctrl++"),
    ],
)
def test_playwright_spellings(name, wire):
    assert parse_chord(name).wire == wire


def test_a_key_beyond_the_wire_says_so():
    with pytest.raises(UnavailableError, match="Numpad4"):
        _ = parse_chord("Numpad4").wire


def test_chords_are_split_on_white_space():
    assert [c.wire for c in parse_chords("ctrl+a\tDel\n x")] == ["ctrl+a", "Delete", "x"]
    assert [c.wire for c in parse_chords(" ")] == ["Space"]


def test_text_given_as_a_key_is_not_echoed():
    with pytest.raises(InvalidArgsError) as caught:
        parse_chords("hunter2")
    assert "hunter2" not in str(caught.value) + repr(TextEvent(text="hunter2"))


@seeded
@given(st.text(st.sampled_from([*"+ aZ9é🌍\n", "\ud83d"]) | st.characters(), max_size=4))
def test_any_name_is_a_chord_or_a_clear_error(name):
    try:
        chord = parse_chord(f"alt+{name}", wire_only=True)
    except InvalidArgsError:
        return
    assert parse_chord(chord.wire) == chord


@seeded
@given(st.text(max_size=9), st.integers(0, 2000))
def test_split_text_loses_nothing(unit, times):
    pieces = list(split_text(unit * times))
    assert "".join(pieces) == unit * times
    assert all(0 < len(piece.encode()) <= 4096 for piece in pieces)


def test_events_survive_the_wire():
    events = [
        PointerEvent(action="down", x=1.6, y=-2, button="right", clicks=2, modifiers=["Control"]),
        WheelEvent(x=1, y=2, dy=-30, modifiers="shift"),
        KeyEvent(key="Enter"),
        TextEvent(text="é"),
    ]
    items = json.loads(json.dumps(events_to_wire(events)))
    assert [event_from_wire(item) for item in items] == events
    assert (items[0]["x"], items[0]["modifiers"]) == (2, ["ctrl"])


@pytest.mark.parametrize(
    "item",
    [
        None,
        {"type": "touch"},
        {"type": "pointer", "x": 1},
        {"type": "pointer", "x": 1, "y": 70_000},
        {"type": "pointer", "x": 1, "y": float("nan")},
        {"type": "pointer", "x": 1, "y": 1, "button": "back"},
        {"type": "wheel", "x": 1, "y": 1, "modifiers": ["fn"]},
        {"type": "key", "key": 7},
        {"type": "text", "text": ""},
    ],
)
def test_bad_events_are_refused(item):
    with pytest.raises(InvalidArgsError):
        event_from_wire(item)
