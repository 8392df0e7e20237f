"""Key names and chords: Sketerm's spellings, Playwright's, and what each means on a US keyboard."""

import re
import sys
from enum import StrEnum
from string import ascii_lowercase

from msgspec import Struct
from msgspec.structs import replace

from ..errors import InvalidArgsError, UnavailableError
from ..public import public


@public
class Modifier(StrEnum):
    """A modifier key, held during a key press or a click."""

    SHIFT = "shift"
    CTRL = "ctrl"
    ALT = "alt"
    META = "meta"


@public
class Key(Struct, frozen=True):
    """A keyboard key. The fields are those of the DOM's `KeyboardEvent`."""

    key: str
    code: str
    key_code: int
    text: str = ""
    location: int = 0
    wire: str | None = None
    """The key's name in Sketerm's protocol, if it has one."""


@public
class Chord(Struct, frozen=True):
    """A key combination: a key, and the modifiers held while it is pressed."""

    modifiers: tuple[Modifier, ...]
    key: Key

    @property
    def wire(self) -> str:
        """The combination's name in Sketerm's protocol, or `UnavailableError` if it has none."""
        if self.key.wire is None:
            raise UnavailableError(
                f"the Sketerm wire has no name for the key {self.key.code}", retryable=False
            )
        return "+".join((*self.modifiers, self.key.wire))


MODIFIER_KEYS = {
    Modifier.SHIFT: Key("Shift", "ShiftLeft", 16, location=1, wire="Shift"),
    Modifier.CTRL: Key("Control", "ControlLeft", 17, location=1, wire="Control"),
    Modifier.ALT: Key("Alt", "AltLeft", 18, location=1, wire="Alt"),
    Modifier.META: Key("Meta", "MetaLeft", 91, location=1, wire="Meta"),
}

_WIRE_MODIFIERS = {
    "shift": Modifier.SHIFT,
    **dict.fromkeys(("ctrl", "control"), Modifier.CTRL),
    **dict.fromkeys(("alt", "option"), Modifier.ALT),
    **dict.fromkeys(("meta", "super", "cmd", "win"), Modifier.META),
}
_MODIFIERS = {
    **_WIRE_MODIFIERS,
    **{
        (key.key + side).lower(): modifier
        for modifier, key in MODIFIER_KEYS.items()
        for side in ("Left", "Right")
    },
    "controlormeta": Modifier.META if sys.platform == "darwin" else Modifier.CTRL,
}

# Physical key: its virtual key code, then the characters it types without and with Shift.
_PRINTING = {
    **{f"Key{c.upper()}": (ord(c.upper()), c, c.upper()) for c in ascii_lowercase},
    **{f"Digit{n}": (48 + n, str(n), shifted) for n, shifted in enumerate(")!@#$%^&*(")},
    "Semicolon": (186, ";", ":"),
    "Equal": (187, "=", "+"),
    "Comma": (188, ",", "<"),
    "Minus": (189, "-", "_"),
    "Period": (190, ".", ">"),
    "Slash": (191, "/", "?"),
    "Backquote": (192, "`", "~"),
    "BracketLeft": (219, "[", "{"),
    "Backslash": (220, "\\", "|"),
    "BracketRight": (221, "]", "}"),
    "Quote": (222, "'", '"'),
}

# Each key, and Sketerm's other words for it.
_NAMED = (
    (Key("Enter", "Enter", 13, "\r", wire="Enter"), "return cr"),
    (Key("Tab", "Tab", 9, wire="Tab"), ""),
    (Key("Escape", "Escape", 27, wire="Escape"), "esc"),
    (Key("Backspace", "Backspace", 8, wire="BackSpace"), "bs"),
    (Key(" ", "Space", 32, " ", wire="Space"), ""),
    (Key("Delete", "Delete", 46, wire="Delete"), "del"),
    (Key("Insert", "Insert", 45, wire="Insert"), ""),
    (Key("Home", "Home", 36, wire="Home"), ""),
    (Key("End", "End", 35, wire="End"), ""),
    (Key("PageUp", "PageUp", 33, wire="PageUp"), "page_up pgup"),
    (Key("PageDown", "PageDown", 34, wire="PageDown"), "page_down pgdn"),
    (Key("ArrowLeft", "ArrowLeft", 37, wire="Left"), "left"),
    (Key("ArrowUp", "ArrowUp", 38, wire="Up"), "up"),
    (Key("ArrowRight", "ArrowRight", 39, wire="Right"), "right"),
    (Key("ArrowDown", "ArrowDown", 40, wire="Down"), "down"),
    (Key("CapsLock", "CapsLock", 20, wire="CapsLock"), "caps_lock"),
    *((Key(f"F{n}", f"F{n}", 111 + n, wire=f"F{n}"), "") for n in range(1, 13)),
)
_WIRE_WORDS = {
    **{word: key for key, others in _NAMED for word in (key.code.lower(), *others.split())},
    **{word: MODIFIER_KEYS[modifier] for word, modifier in _WIRE_MODIFIERS.items()},
}

_CHARACTERS = {
    **{
        character: Key(character, code, key_code, character, wire=character)
        for code, (key_code, *characters) in _PRINTING.items()
        for character in characters
    },
    " ": _WIRE_WORDS["space"],
    "\t": _WIRE_WORDS["tab"],
    "\n": _WIRE_WORDS["enter"],
    "\r": _WIRE_WORDS["enter"],
}

_PHYSICAL = {
    **{code: _CHARACTERS[plain] for code, (_, plain, _) in _PRINTING.items()},
    **{key.code: key for key, _ in _NAMED if key.code != "CapsLock"},
    **{key.code: key for key in MODIFIER_KEYS.values()},
    **{
        f"{key.key}Right": replace(key, code=f"{key.key}Right", location=2)
        for key in MODIFIER_KEYS.values()
    },
}

_BEYOND_THE_WIRE = (
    *(Key(f"F{n}", f"F{n}", 111 + n) for n in range(13, 25)),
    *(Key(str(n), f"Numpad{n}", 96 + n, str(n), 3) for n in range(10)),
    Key("*", "NumpadMultiply", 106, "*", 3),
    Key("+", "NumpadAdd", 107, "+", 3),
    Key("-", "NumpadSubtract", 109, "-", 3),
    Key(".", "NumpadDecimal", 110, ".", 3),
    Key("/", "NumpadDivide", 111, "/", 3),
    Key("Enter", "NumpadEnter", 13, "\r", 3),
    Key("Pause", "Pause", 19),
    Key("PrintScreen", "PrintScreen", 44),
    Key("ContextMenu", "ContextMenu", 93),
    Key("NumLock", "NumLock", 144),
    Key("ScrollLock", "ScrollLock", 145),
    Key("AltGraph", "AltGraph", 225),
)
_WORDS = {
    **{word: MODIFIER_KEYS[modifier] for word, modifier in _MODIFIERS.items()},
    **{key.code.lower(): key for key in (*_PHYSICAL.values(), *_BEYOND_THE_WIRE)},
    **_WIRE_WORDS,
}

_CHORD = re.compile(r"((?:[A-Za-z]+\+)*)(.+)", re.DOTALL)


def character_key(character: str) -> Key:
    """The key that types `character`. One that no US key has still gets key events."""
    return _CHARACTERS.get(character) or Key(character, "", 0, character, wire=character)


def parse_modifier(name: str) -> Modifier:
    """The modifier that any of its spellings means."""
    if modifier := _MODIFIERS.get(str(name).lower()):
        return modifier
    raise InvalidArgsError(f"{name!r} is not a modifier: use shift, ctrl, alt or meta")


def parse_chord(name: str, *, wire_only: bool = False) -> Chord:
    """Read one `[modifier+]...key`. With `wire_only`, refuse names that Sketerm does not know."""
    words, modifier_words = (_WIRE_WORDS, _WIRE_MODIFIERS) if wire_only else (_WORDS, _MODIFIERS)
    match = _CHORD.fullmatch(name)
    held, last = (match[1].lower().split("+")[:-1], match[2]) if match else ([], "")
    is_character = len(last) == 1 and not "\ud800" <= last <= "\udfff"
    key = character_key(last) if is_character else words.get(last.lower())
    if key is None or not all(word in modifier_words for word in held):
        # The name is not echoed: text sent here by mistake may be a password.
        raise InvalidArgsError(
            f"unknown key name ({len(name)} characters): a chord is modifiers (Shift, Control, "
            "Alt, Meta) and one character or a word such as Enter, Tab, ArrowDown or F5, "
            "joined with +. To enter text, use type or fill"
        )
    modifiers = tuple(dict.fromkeys(modifier_words[word] for word in held))
    # Shift never alters a character that was given, but a physical key has two.
    if not is_character and Modifier.SHIFT in modifiers and key.code in _PRINTING:
        key = _CHARACTERS[_PRINTING[key.code][2]]
    return Chord(modifiers, key)


def parse_chords(keys: str, *, wire_only: bool = False) -> list[Chord]:
    """Read chords separated by spaces, tabs or line breaks. One character alone is that key."""
    names = [keys] if len(keys) == 1 else re.findall(r"[^ \t\r\n]+", keys)
    if not names:
        raise InvalidArgsError("no key was given")
    return [parse_chord(name, wire_only=wire_only) for name in names]


def physical_key(code: str) -> str:
    """Sketerm's name for a `KeyboardEvent.code` on a US layout."""
    key = _PHYSICAL.get(code)
    if key is None or key.wire is None:
        raise InvalidArgsError(f"the Sketerm wire has no name for the physical key {code!r}")
    return key.wire
