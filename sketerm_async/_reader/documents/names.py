"""The classes, ids and data attributes that a script mentions, and so may look for in a page."""

import re

# The code between two strings also stands between quotes, but does not begin as a selector does.
_LITERAL = re.compile(
    r"""["'`](?! ?[+,)\]:=]| [^.#\w])([\w\s.#:>+~*,=^$\[\](){}-]{1,200})(?=["'`])"""
)
_COMMENT_LINE = re.compile(r"^[ \t]*//.*", re.MULTILINE)
_IN_SELECTOR = re.compile(r"[.#][A-Za-z_][\w-]*|(?<![\w-])data-[\w-]+")
# The argument of a call, or the value of a name such as `id` or `className`.
_BARE = re.compile(
    r"""(?:(?<!createElement)\(|(?:\b(?:id|el|class|className|target|container)|I[dD])["']?\s*[:=])"""
    r"""\s*["'`]([\w-]{1,100})["'`]"""
)
_BY_CLASS = re.compile(r"""getElementsByClassName\(\s*["'`]([\w\s-]+)""")
_BY_ID = re.compile(r"""getElementById\(\s*["'`]([\w-]+)""")
_LOADS_CODE = re.compile(r"""\bimport\s*[("'{*]|\bimport\s+\w+\s+from\b|webpackChunk""")

_TAGS = re.compile(r"(?:^|[\s>,])(code|time|table|form|video)(?![\w-])")
_QUERY = re.compile(
    r"""(?:(?:querySelector(?:All)?|[$]|find)\(|[sS]elector\s*[:=])\s*["'`]([^"'`]{1,200})"""
)
_TEX_DELIMITER = re.compile(r"""["'](?:\\\\\(|\$\$)["']""")

LOADS_CODE = "loads code"
TEX = "writes formulas"


def names_in(script: str) -> frozenset[str]:
    """As `.class`, `#id`, `data-name`, or a bare word, which a helper may take for either.

    `LOADS_CODE` is among them if the script brings in others, and `TEX` if it looks for formulas.
    """
    script = _COMMENT_LINE.sub("", script)
    names = {f".{name}" for found in _BY_CLASS.findall(script) for name in found.split()}
    names.update(f"#{name}" for name in _BY_ID.findall(script))
    names.update(_BARE.findall(script))
    for literal in set(_LITERAL.findall(script)):
        names.update(_IN_SELECTOR.findall(literal))
    names.update(tag for query in _QUERY.findall(script) for tag in _TAGS.findall(query))
    signs = {LOADS_CODE: _LOADS_CODE, TEX: _TEX_DELIMITER}
    return frozenset(names | {name for name, sign in signs.items() if sign.search(script)})
