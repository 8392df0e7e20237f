"""The classes, ids and data attributes that a script mentions, and so may look for in a page."""

import re

# The code between two strings also stands between quotes, but does not begin as a selector does.
_LITERAL = re.compile(
    r"""["'`](?! ?[+,)\]:=]| [^.#\w])([\w\s.#:>+~*,=^$\[\](){}-]{1,200})(?=["'`])"""
)
_IN_SELECTOR = re.compile(r"[.#][A-Za-z_][\w-]*|(?<![\w-])data-[\w-]+")
# The argument of a call, or the value of a name such as `id` or `className`.
_BARE = re.compile(
    r"""(?:\(|(?:\b(?:id|el|class|className|target|container)|I[dD])["']?\s*[:=])"""
    r"""\s*["'`]([\w-]{1,100})["'`]"""
)
_BY_CLASS = re.compile(r"""getElementsByClassName\(\s*["'`]([\w\s-]+)""")
_BY_ID = re.compile(r"""getElementById\(\s*["'`]([\w-]+)""")
_LOADS_CODE = re.compile(r"""\bimport\s*[("'{*]|\bimport\s+\w+\s+from\b|webpackChunk""")

LOADS_CODE = "loads code"


def names_in(script: str) -> frozenset[str]:
    """As `.class`, `#id`, `data-name`, or a bare word, which a helper may take for either.

    `LOADS_CODE` is among them if the script brings in others.
    """
    names = {f".{name}" for found in _BY_CLASS.findall(script) for name in found.split()}
    names.update(f"#{name}" for name in _BY_ID.findall(script))
    names.update(_BARE.findall(script))
    for literal in set(_LITERAL.findall(script)):
        names.update(_IN_SELECTOR.findall(literal))
    return frozenset(names | {LOADS_CODE} if _LOADS_CODE.search(script) else names)
