"""Taking a password that is an ordinary word out of a recording.

The word discloses the password only where it is there because it was entered. Anywhere else a gap
would disclose it, and break a replay. So the site's own uses stay: code, and each text that came
before the word was entered, or in a file that anyone can get.
"""

import html
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from ...._wire.network.capture_store import header
from ...._wire.secrets.masking import in_base64
from ...._wire.secrets.redaction import REDACTED, rewritten
from .exchange import Exchange, Pairs
from .texts import Number, Prose, text_spans

# A password such as `admin` or `1234` can also be ordinary text.
_ORDINARY = re.compile(r"[A-Za-z]{1,11}|(?=.*\S).{1,5}", re.DOTALL)
_CONTEXT = 24
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9a-fA-F]{2})|(?<=\\x[0-9a-fA-F]{2})|(?<=\\u[0-9a-fA-F]{4})"
# Outside prose, it must be no part of a name, a selector or a file's name.
_START = rf"(?:(?<![\w.#-])|(?<=\.\.)|{_AFTER_ESCAPE})"
_END = r"(?![\w/=-]|\.\w)"
_PATH = r"""(?<![^\s"'`(=])(?:https?://[\w.:-]++(?!@)|\.{0,2}/(?!/))[\w./:%~@+,-]*+"""
_LABEL = r"""(?i:(pass(?:w(?:or)?d|phrase)?|pwd?|secret))["']?\s?[:=]\s?["']"""
_TYPES = ("bigint", "boolean", "function", "number", "object", "string", "symbol", "undefined")
_COMPARISON = re.compile(r"""(?:[=!]=|\bcase)\s?["'`]|["'`]\s?[=!]=""")
_STANDARD_HEADER = re.compile(
    r"(?::|sec-|accept|access-control-|content-|cross-origin-).*"
    r"|cache-control|connection|date|host|server|user-agent|vary"
)
_KINDS = {"Script": "text/javascript", "Stylesheet": "text/css"}


def is_ordinary(password: str) -> bool:
    return _ORDINARY.fullmatch(password) is not None


class PlainWord:
    """`entered` is when the word was, in seconds since the epoch."""

    def __init__(self, word: str, entered: float, exchanges: list[Exchange]) -> None:
        def pattern(start: str, spellings: set[str], end: str) -> re.Pattern[str]:
            plain = "|".join(map(re.escape, sorted(spellings)))
            forms = "|".join([f"{start}(?:{plain}){end}", *map(re.escape, in_base64(word))])
            return re.compile(f"{_PATH}|({forms})")

        spellings = {word, html.escape(word), quote(word), quote_plus(word), json.dumps(word)[1:-1]}
        in_prose = spellings | {word.upper(), word.lower()}
        self._word, self._signs = word, in_prose | set(in_base64(word))
        self._pattern = pattern(_START, spellings, _END)
        self._in_prose = pattern(rf"(?:(?<!\w)|{_AFTER_ESCAPE})", in_prose, r"(?!\w)")
        self._labelled = re.compile(f"({_LABEL}){re.escape(word)}(?=[\"'])")
        self._own: set[str] = set()
        for each in exchanges:
            is_early = each.transfer.started + each.transfer.duration < entered
            if is_early or each.is_public:
                self._learn(each, is_early)

    def out_of(self, exchange: Exchange) -> Exchange:
        posted_type, kind = header(exchange.sent, "content-type"), _kind(exchange)

        def in_body(text: str) -> str:
            return self._labelled.sub(self._unlabel, self.hidden(text, kind))

        if "multipart/" not in posted_type:
            posted = rewritten(exchange.posted, posted_type, lambda t: self.hidden(t, posted_type))
            exchange = exchange._replace(posted=posted)
        if exchange.text_body:
            body = rewritten(exchange.text_body, exchange.content_type, in_body)
            exchange = exchange._replace(body=body)
        return exchange._replace(
            sent=self._out_of_headers(exchange.sent),
            received=self._out_of_headers(exchange.received),
        )

    def hidden(self, text: str, kind: str = "") -> str:
        parts, at = list[str](), 0
        for start, end, context, mask in self._uses(text, kind):
            if context not in self._own:
                parts += text[at:start], mask
                at = end
        return "".join([*parts, text[at:]])

    def _learn(self, exchange: Exchange, is_early: bool) -> None:
        def note(text: str, kind: str = "") -> str:
            self._own.update(context for _, _, context, _ in self._uses(text, kind))
            return text

        rewritten(exchange.text_body, exchange.content_type, lambda t: note(t, _kind(exchange)))
        if is_early:
            posted_type = header(exchange.sent, "content-type")
            rewritten(exchange.posted, posted_type, lambda t: note(t, posted_type))
            for _, value in (("", exchange.request.url), *exchange.sent, *exchange.received):
                note(value)

    def _out_of_headers(self, pairs: Pairs) -> Pairs:
        return [
            (name, value if _STANDARD_HEADER.fullmatch(name.lower()) else self.hidden(value))
            for name, value in pairs
        ]

    def _unlabel(self, pair: re.Match[str]) -> str:
        """What is called a password discloses one, whenever and to whomever it is served."""
        is_name = self._word in _TYPES or self._word.lower() == pair[2].lower()
        return pair[0] if is_name else pair[1] + REDACTED

    def _uses(self, text: str, kind: str) -> Iterator[tuple[int, int, str, str]]:
        """Each one's start, end, surroundings to know it by in another body, and replacement."""
        if not any(sign in text for sign in self._signs):
            return
        for span in text_spans(text, kind):
            first, last = span
            pattern = self._in_prose if isinstance(span, Prose) else self._pattern
            mask = f'"{REDACTED}"' if isinstance(span, Number) else REDACTED
            for found in pattern.finditer(text[first:last]):
                start, end = first + found.start(), first + found.end()
                if not found[1] or self._is_type_check(text, start, end):
                    continue
                around = text[max(first, start - _CONTEXT) : min(last, end + _CONTEXT)]
                is_alone = not any(map(str.isalnum, around.replace(found[1], "")))
                context = text[max(start - _CONTEXT, 0) : end] if is_alone else around
                yield start, end, context, mask

    def _is_type_check(self, text: str, start: int, end: int) -> bool:
        return self._word in _TYPES and bool(_COMPARISON.search(text, max(start - 7, 0), end + 4))


def _kind(exchange: Exchange) -> str:
    """A script runs under almost any type."""
    return _KINDS.get(exchange.request.type, exchange.content_type)
