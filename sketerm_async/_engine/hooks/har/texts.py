"""Where a body has text, as opposed to code: the start and end of each such part.

Keywords and the names of tags, classes, members and variables are code. `tests/field/recordings`
compares this with acorn, CSSTree and parse5.
"""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

Spans = Iterator[tuple[int, int]]

_STRING = r""""(?:[^"\\\n]|\\\r\n|\\.)*+"|'(?:[^'\\\n]|\\\r\n|\\.)*+'"""
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_NUMBER = re.compile(rf"{_STRING}|(?<![\w.+-])(?P<number>[0-9]{{4,}}+)(?![\w.])", re.DOTALL)
_STYLE = re.compile(rf"(?P<code>\\.)|{_COMMENT}|{_STRING}|(?<=(?i:url)\()[^\"'()]++", re.DOTALL)
_SCRIPT = re.compile(rf"{_COMMENT}|(?://|\A#!)[^\r\n]*+|{_STRING}|[`/(){{}}]", re.DOTALL)
_TEMPLATE_TEXT = re.compile(r"(?:[^`\\$]|\\.|\$(?!\{))*+", re.DOTALL)
_REGULAR_EXPRESSION = re.compile(r"(?:[^/\\\[\n]|\\.|\[(?:[^]\\\n]|\\.)*+]?)++/?")
# What an operand follows, so that a slash there is no division.
_WANTS_OPERAND = re.compile(
    r"(?:\A|[(,=:&|?;\[{}*%<>~^!/]|\.\.\.|(?<!\+)\+|(?<!-)-"
    r"|(?<![\w$.])(?:return|typeof|case|in|of|do|else|void|throw|yield|await|default))\Z"
)
_OPENS_CONDITION = re.compile(r"(?<![\w$.])(?:if|for|while|with)\Z")
_COLON = re.compile(r"\s*+:")
_LONGEST_KEYWORD = 8

_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|(?P<code></[a-z][^>]*+>?|<!doctype[^>]*+>?)"
    r"""|<(?P<tag>[a-z][^\s/>]*+)(?P<attributes>(?:[^>=]|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?"""
    r"|.(?:[^<]|<(?![a-z!/]))*+",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")
_HOLDS_NAMES = re.compile(
    r"class|id|name|type|for|form|list|role|rel|as|is|slot|part|method|target|autocomplete|scope"
    r"|media|loading|aria-(?!label$|description$|valuetext$).*"
)
_HOLDS_SCRIPT = re.compile(r"on|v-|x-|ng-|[:@]")
_ESCAPED_QUOTE = re.compile(r"&(?:quot|apos|#)")
_RAW_TEXT_ENDS = {
    tag: re.compile(rf"</{tag}[\s/>]|\Z", re.IGNORECASE) for tag in ("script", "style", "textarea")
}
_HOLDS_MARKUP = re.compile(r"""(?i)\stype\s*=\s*["']?text/(?!\w*script|babel|[\w-]*config)""")


class Prose(NamedTuple):
    """A part that only people read, so that no selector or file's name in it has to work."""

    start: int
    end: int


class Number(NamedTuple):
    """A number in JSON that is long enough to be a PIN."""

    start: int
    end: int


def text_spans(body: str, content_type: str) -> Spans:
    kind = content_type.lower()
    if "css" in kind:
        return _in_style(body, 0, len(body))
    if "script" in kind:
        return _in_script(body, 0, len(body))
    if "json" in kind:
        numbers = (Number(*each.span()) for each in _NUMBER.finditer(body) if each["number"])
        return heapq.merge(_in_script(body, 0, len(body)), numbers)
    if "html" in kind or "xml" in kind:
        return _in_markup(body)
    return iter([Prose(0, len(body)) if "text/plain" in kind else (0, len(body))])


def _in_style(body: str, start: int, end: int) -> Spans:
    return (each.span() for each in _STYLE.finditer(body, start, end) if not each["code"])


def _in_script(body: str, start: int, end: int) -> Spans:
    """Its comments, strings and templates. A string that names a member is code."""
    # `code` is the end of the code so far. `nesting` has what each open bracket began.
    at, code, nesting = start, "", list[str]()
    while token := _SCRIPT.search(body, at, end):
        code = (code + body[at : token.start()]).rstrip()[-_LONGEST_KEYWORD:]
        text, at = token[0], token.end()
        closed = nesting.pop() if text in (")", "}") and nesting else ""
        if text == "`" or closed == "template":
            part = _TEMPLATE_TEXT.match(body, at, end)
            assert part is not None
            yield part.span()
            goes_on = body.startswith("$", part.end())
            nesting += ["template"] * goes_on
            at, code = min(part.end() + 1 + goes_on, end), "{" if goes_on else "`"
        elif text in ("(", "{"):
            nesting.append("condition" if text == "(" and _OPENS_CONDITION.search(code) else text)
            code = text
        elif text in (")", "}"):
            code = ";" if closed == "condition" else text
        elif text == "/":
            literal = _WANTS_OPERAND.search(code) and _REGULAR_EXPRESSION.match(body, at, end)
            at, code = (literal.end(), "`") if literal else (at, text)
        elif text[0] in "/#":
            yield token.span()
        else:
            if not (code.endswith(("{", ",")) and nesting[-1:] == ["{"] and _COLON.match(body, at)):
                yield token.span()
            code = "`"


def _in_markup(body: str) -> Spans:
    at = 0
    while part := _MARKUP.match(body, at):
        at, tag = part.end(), (part["tag"] or "").lower()
        if not (tag or part["code"]):
            yield Prose(*part.span())
        if not tag:
            continue
        yield from _in_attributes(body, *part.span("attributes"))
        if tag in _RAW_TEXT_ENDS and not _HOLDS_MARKUP.search(part[0] if tag == "script" else ""):
            closing = _RAW_TEXT_ENDS[tag].search(body, at)
            assert closing is not None
            start, at = at, closing.start()
            inside = {"script": _in_script, "style": _in_style}.get(tag)
            yield from inside(body, start, at) if inside else [Prose(start, at)]


def _in_attributes(body: str, start: int, end: int) -> Spans:
    for attribute in _ATTRIBUTE.finditer(body, start, end):
        name, value = attribute[1].lower(), attribute.lastindex or 1
        if value == 1 or _HOLDS_NAMES.fullmatch(name):
            continue
        is_plain = not _ESCAPED_QUOTE.search(attribute[value])
        if is_plain and name == "style":
            yield from _in_style(body, *attribute.span(value))
        elif is_plain and _HOLDS_SCRIPT.match(name):
            yield from _in_script(body, *attribute.span(value))
        else:
            yield attribute.span(value)
