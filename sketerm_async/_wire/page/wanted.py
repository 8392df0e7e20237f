"""`wait_for=`: one string that is either a CSS selector or a text."""

import re
from typing import Literal, NamedTuple

from ..errors import InvalidArgsError

_ELEMENTS = frozenset(
    """a abbr address article aside audio b blockquote body br button canvas caption cite code dd
    del details dialog div dl dt em embed fieldset figcaption figure footer form g h1 h2 h3 h4 h5 h6
    head header hr html i iframe img input ins kbd label legend li link main mark math menu meta
    meter nav object ol option output p path picture pre progress q s samp script search section
    select small span strong style sub summary sup svg table tbody td template textarea tfoot th
    thead time title tr u ul video""".split()  # noqa: SIM905
)
_NAME = r"-?[^\W\d][\w-]*"
_QUALIFIER = re.compile(rf"""\[(?:"[^"]*"|'[^']*'|[^]"'])+]|[.#]{_NAME}|::?{_NAME}(?:\(.*\))?""")
_CUSTOM_ELEMENT = re.compile(r"[a-z][a-z0-9]*-[a-z0-9-]+")


class Wanted(NamedTuple):
    kind: Literal["selector", "text"]
    value: str


def parse_wanted(text: str) -> Wanted:
    """A selector if every word in it names an element. `css=` or `text=` in front decides."""
    prefix, _, rest = text.partition("=")
    if prefix in ("css", "text"):
        wanted = Wanted("selector" if prefix == "css" else "text", rest.strip())
    else:
        words = re.findall(r"[^\s>+~,*]+", _QUALIFIER.sub(" ", re.sub(r"\\.", "x", text)))
        is_selector = all(word in _ELEMENTS or _CUSTOM_ELEMENT.fullmatch(word) for word in words)
        wanted = Wanted("selector" if is_selector else "text", text.strip())
    if not wanted.value:
        raise InvalidArgsError("wait_for must be a CSS selector or a text, and is empty")
    return wanted
