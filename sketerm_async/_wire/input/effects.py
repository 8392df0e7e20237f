"""Whether a field took its text, or a list its choice, going by what `effects.js` saw.

Each function gives None if the control holds just what was asked. If the page made something else
of it, that is returned. If the page made nothing of it, that is an error.
"""

from msgspec import Struct

from ..errors import FailedError

_QUOTED_CHARS = 200


class Effect(Struct, frozen=True, kw_only=True):
    """A control after an action. Of a secret only the length leaves the page."""

    changed: bool
    reacted: bool
    held: str = ""
    shown: str = ""
    partial: bool = False
    secret_length: int | None = None


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def holds_exactly(effect: Effect, text: str) -> bool:
    if effect.secret_length is not None:
        return effect.secret_length == utf16_length(text)
    return _plain(effect.held) == _plain(text)


def after_fill(effect: Effect, text: str, target: str) -> str | None:
    if holds_exactly(effect, text):
        return None
    wanted, held = _letters(text), _letters(effect.held)
    if effect.secret_length is not None:
        is_taken = effect.changed
    elif wanted:
        is_taken = (effect.changed and bool(held)) or wanted in held or _was_moved(effect, text)
    else:
        is_taken = effect.changed or not held
    return _report(effect, is_taken, f"{target} did not take the text")


def after_typing(effect: Effect, text: str, target: str) -> str | None:
    # Enter may have sent the field's text, and Tab has left the field.
    if "\n" in text or "\t" in text or holds_exactly(effect, text):
        return None
    if effect.changed and (effect.secret_length is not None or _plain(text) in _plain(effect.held)):
        return None
    is_retyped = bool(_letters(text)) and _letters(text) == _letters(effect.held)
    is_taken = effect.changed or is_retyped or _was_moved(effect, text)
    return _report(effect, is_taken, f"{target} did not take the keys")


def after_choice(effect: Effect, label: str, target: str) -> str | None:
    """For a `<select>`. One that serves as a menu goes back to its first option, having acted."""
    if effect.held == label:
        return None
    return _report(effect, effect.changed or effect.reacted, f"{target} did not keep the choice")


def _report(effect: Effect, is_taken: bool, failure: str) -> str:
    held = effect.held if effect.secret_length is None else f"({effect.secret_length} chars)"
    if is_taken:
        return held
    # Never a part: that of a secret would get past a mask.
    quoted = f'"{held}"' if len(held) <= _QUOTED_CHARS else f"{len(held):,} other characters"
    raise FailedError(f"{failure}: it holds {quoted if held else 'nothing'}")


def _was_moved(effect: Effect, text: str) -> bool:
    """Whether the page shows the text elsewhere now, as a tag for instance."""
    return bool(_letters(text)) and _letters(text) in _letters(effect.shown)


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
