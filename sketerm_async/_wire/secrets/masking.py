"""Finding known secrets in text, however a URL, JSON, HTML, Markdown or base64 spells them."""

import base64
import functools
import re
from collections.abc import Callable, Iterable

MASK = "••••"
# A shorter one is masked only as a whole word, or every text would be full of holes.
_SHORT = 4
# The base64 of a shorter one would turn up by chance.
_SHORTEST_IN_BASE64 = 7
_ESCAPE = r"(?:\\|%(?:25)*5c)"
_AMPERSAND = r"\\?&(?:amp;)*\\?"
_GAP = (
    rf"(?:[\s+\N{{SYMBOL FOR NEWLINE}}]|%(?:25)*(?:20|09|0d|0a|2b)|{_ESCAPE}+[nrt]"
    rf"|{_AMPERSAND}(?:nbsp|#(?:9|10|13|32|x20));)+"
)
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}


class Masker:
    """Call it with a text to get that with `mask(secret)` in place of each secret.

    `tokens` are long and random, and may be many. They are sought only in a text that has their
    longest run of letters and digits, which no common encoding changes.
    """

    def __init__(
        self,
        secrets: Iterable[str],
        mask: Callable[[str], str] = lambda _: MASK,
        *,
        tokens: Iterable[str] = (),
    ) -> None:
        signs = {token: max(re.split(r"[\W_]", token), key=len) for token in tokens}
        signs |= {secret: "" for secret in secrets if secret.strip()}
        # The longest first, so that one secret that starts another leaves no tail.
        self._signs = sorted(signs.items(), key=lambda pair: -len(pair[0]))
        self._mask = mask
        self._pattern = functools.cache(_pattern)

    def __call__(self, text: str) -> str:
        sought = tuple(secret for secret, sign in self._signs if sign in text)
        if not sought:
            return text
        return self._pattern(sought).sub(lambda m: self._mask(sought[(m.lastindex or 1) - 1]), text)


def _pattern(secrets: tuple[str, ...]) -> re.Pattern[str]:
    # Most places in a text can start no spelling, and this look ahead passes them quickly.
    firsts = {form[0] for secret in secrets for form in (secret.strip(), *in_base64(secret))}
    start = re.escape("".join(sorted(firsts)))
    spellings = "|".join(f"({_spellings(secret)})" for secret in secrets)
    return re.compile(rf"(?=[{start}%&\\\x80-\U0010ffff])(?:{spellings})", re.IGNORECASE)


def _spellings(secret: str) -> str:
    spelled = _GAP.join("".join(map(_character, word)) for word in secret.split())
    if len(secret.strip()) < _SHORT:
        return rf"(?<!\w){spelled}(?!\w)"
    encoded = (
        re.escape(form).replace(r"\+", "(?:[+-]|%2b)").replace("/", r"(?:\\?/|_|%2f)")
        for form in in_base64(secret)
    )
    return "|".join([spelled, *encoded])


@functools.cache
def _character(char: str) -> str:
    code, units = ord(char), char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    percent = "".join(f"%(?:25)*{byte:02x}" for byte in char.encode(errors="surrogatepass"))
    plain = "|".join(dict.fromkeys(map(re.escape, (char, char.upper()))))
    if code > 127:
        # A form in an old character set sends that set's bytes.
        percent += "|(?:%(?:25)*[89a-f][0-9a-f]){1,2}"
    named = _ENTITIES.get(char) or ("[a-z]{2,8}" if code > 127 else "(?!)")
    in_markup = f"{_AMPERSAND}(?:#0*{code}|#x0*{code:x}|{named});"
    in_script = "".join(f"{_ESCAPE}{{1,4}}u{unit}" for unit in units) + f"|{_ESCAPE}x{code:02x}"
    backslashes = "" if char.isalnum() else f"{_ESCAPE}{{0,7}}"
    return f"(?:{in_script}|{backslashes}(?:{in_markup}|{percent}|{plain}))"


def in_base64(secret: str) -> list[str]:
    """The characters that come of `secret` alone, at each of the three places it can start."""
    data = secret.encode(errors="replace")
    if len(data) < _SHORTEST_IN_BASE64:
        return []
    return [
        base64.b64encode(bytes(lead) + data).decode()[(0, 2, 3)[lead] : (lead + len(data)) * 4 // 3]
        for lead in range(3)
    ]
