"""The form of every answer: our own words, then the page's inside a fence, within a budget.

Nothing that a page chose, not even a title or an error's text, is ever put outside the fence.
"""

import itertools
import re
import secrets
from collections.abc import Callable, Sequence

from .._wire import errors

FENCE = "untrusted-page-text"
MIN_CHARS = 1000

_KEPT_CONTINUATIONS = 32
_LEAD_LIMIT = 600
_LOOKALIKE = re.compile(r"<(?=\s*/?\s*untrusted)", re.IGNORECASE)
# Control and tag characters, and bidirectional overrides: a model reads what its owner cannot see.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
)

# The first class that fits gives the advice.
_ADVICE: tuple[tuple[type[errors.SketermError], str], ...] = (
    (
        errors.StaleRefError,
        "That ref is no longer in the page, and nothing was done. "
        "Get a current ref from browser_find or browser_snapshot.",
    ),
    (
        errors.AmbiguousMatchError,
        "Several elements match, and nothing was done. Repeat the call with the ref of one.",
    ),
    (errors.PageClosedError, "That tab has closed. See browser_tabs, or use browser_open."),
    (errors.PageCrashedError, "That tab crashed. Use browser_close on it, then browser_open."),
    (errors.BrowserExitedError, "The browser died with all its tabs. Use browser_open."),
    (errors.NavigationError, "The tab has no page to show. Use browser_back or browser_open."),
    (errors.NotFoundError, "Not found. Look with browser_find or browser_snapshot."),
    (errors.RefusedError, "The owner's policy forbids this. Do not try again."),
    (errors.InvalidArgsError, "An argument does not fit. Correct it and try again."),
    (
        errors.SketermTimeoutError,
        "The page was not ready in time. Check it with browser_snapshot before trying again; "
        "if something covers the element, deal with that first.",
    ),
    (errors.UnavailableError, "This browser cannot do that. Try another way."),
)
# For an element that was not ready, by the check that it failed.
_UNREADY = {
    "enabled": "That element is disabled, and nothing was done. See what would enable it.",
    "editable": "That field is read-only, and nothing was done. Try browser_click on it.",
    "visible": "That element is not visible, and nothing was done. Open what holds it first.",
    "uncovered": "Something covers that element, and nothing was done. Deal with that first.",
    "steady": "That element keeps moving, and nothing was done. Try a click at its x and y.",
}
# The library's messages name its own methods.
_METHODS = {
    "take a new snapshot": "use browser_snapshot",
    "use type or fill": "use browser_type or browser_fill",
    "use select": "use browser_select",
}


class Mistake(Exception):
    """A call that the model can put right. `advice` is ours; `page_text` is not."""

    def __init__(self, advice: str, page_text: str = "") -> None:
        super().__init__(advice)
        self.advice = advice
        self.page_text = page_text

    @classmethod
    def of(cls, error: "errors.SketermError | Mistake") -> "Mistake":
        if isinstance(error, Mistake):
            return error
        advice = next(
            (text for kind, text in _ADVICE if isinstance(error, kind)),
            "That did not work. Check the page with browser_snapshot.",
        )
        message = error.message
        for method, tool in _METHODS.items():
            message = message.replace(method, tool)
        return cls(_UNREADY.get(str(error.details.get("check")), advice), message)


class Answer(str):
    """What a model reads, with its parts for a program. `page_text` and `data` are untrusted."""

    lead = page_text = ""
    data: object = None
    is_error = False
    # For `browser_steps`: whether to stop, our words about the action, and the page's lines.
    is_surprise = False
    outcome = ""
    notes: Sequence[str] = ()


class Answers:
    """Writes answers, and keeps what did not fit in the latest of them."""

    def __init__(self, max_chars: int, mask: Callable[[str], str]) -> None:
        self._max_chars = max_chars
        self.mask = mask
        #: Puts our own words as the model's interface spells them.
        self.spell: Callable[[str], str] = str
        self._cursors = itertools.count(1)
        self._unread: dict[int, tuple[str, int]] = {}

    def write(
        self, lead: str, page_text: str = "", limit: int | None = None, *, data: object = None
    ) -> Answer:
        """An answer of at most `limit` characters, or else of `max_chars`."""
        text = self.mask(_INVISIBLE.sub("", page_text)).strip("\n")
        text = _LOOKALIKE.sub("\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", text)
        lead = self.spell(lead if len(lead) <= _LEAD_LIMIT else f"{lead[:_LEAD_LIMIT]}...")
        answer = self._part(lead, text, 0, limit or self._max_chars) if text else Answer(lead)
        answer.lead = answer.outcome = lead
        answer.page_text, answer.data = text, data
        return answer

    def refuse(self, mistake: Mistake) -> Answer:
        answer = self.write(f"Error. {mistake.advice}", mistake.page_text)
        answer.is_error, answer.notes = True, [mistake.page_text]
        return answer

    def resume(self, cursor: int) -> Answer:
        """The next part of an answer that was cut."""
        if cursor not in self._unread:
            raise Mistake("That cursor is unknown or has expired. Repeat the call that gave it.")
        text, start = self._unread[cursor]
        answer = self._part("Continued.", text, start, self._max_chars)
        answer.lead, answer.page_text = "Continued.", text[start:]
        return answer

    def _part(self, lead: str, text: str, start: int, limit: int) -> Answer:
        # The mark is drawn after the page has had its say, so the page cannot know it.
        tag = f"{FENCE}-{secrets.token_hex(4)}"

        def fenced(body: str) -> str:
            return f"{lead}\n<{tag}>\n{body}\n</{tag}>"

        room = limit - len(fenced(""))
        if len(text) - start <= room:
            return Answer(fenced(text[start:]))
        cursor = next(self._cursors)

        def note(left: int) -> str:
            return self.spell(
                f"\nCut: {left} more characters. Call browser_more with cursor={cursor} for them."
            )

        room -= len(note(len(text)))
        line_end = text.rfind("\n", start + room // 2, start + room + 1)
        end, resume_at = (line_end, line_end + 1) if line_end >= 0 else (start + room,) * 2
        self._unread[cursor] = text, resume_at
        self._unread.pop(cursor - _KEPT_CONTINUATIONS, None)
        return Answer(fenced(text[start:end]) + note(len(text) - resume_at))
