"""Where the last statement of a script begins, as far as can be told without parsing it."""

import re

_TOKEN = re.compile(
    r"""(?P<blank>\s+ | //.* | /\*[\s\S]*?\*/)
    | "(?:\\[\s\S]|[^"\\])*" | '(?:\\[\s\S]|[^'\\])*' | `(?:\\[\s\S]|[^`\\])*`
    | [\w$]+ | \+\+ | -- | .""",
    re.VERBOSE,
)
_REGEX = re.compile(r"/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/\w*")
_VALUE = re.compile(r"""[\w$"'`]""")
# A statement goes on after these, and after the parenthesis that follows one of `_HEADERS`.
_PREFIXES = {"await", "const", "delete", "do", "else", "let", "new", "typeof", "var", "void"}
_INFIXES = {"catch", "else", "finally", "in", "instanceof"}
_HEADERS = {"for", "if", "while", "with"}
_DECLARATIONS = {"class", "function"}


def split_last_statement(code: str) -> tuple[str, str, str]:
    """What is before the last statement, the statement, and the ends of the blocks around it.

    The statement is empty if it is a declaration, which would pass for an expression.
    """
    start = end = at = 0
    openers: list[str] = []
    previous, ends_value, after_break, is_declaration = ";", False, False, False
    while at < len(code):
        token = _TOKEN.match(code, at)
        assert token is not None
        if token["blank"]:
            at, after_break = token.end(), after_break or "\n" in token[0]
            continue
        if token[0] == "/" and not ends_value:
            token = _REGEX.match(code, at) or token
        text = token[0]
        if not openers and text != ";":
            may_break = previous == "}" or (after_break and ends_value)
            starts_value = _VALUE.match(text) and text[0] != "`"
            if text not in _INFIXES and (previous == ";" or (may_break and starts_value)):
                start, is_declaration = at, text in _DECLARATIONS
        if text in ("(", "[", "{"):
            openers.append(previous)
            ends_value = False
        elif text in (")", "]", "}"):
            ends_value = not openers or openers.pop() not in _HEADERS
        else:
            is_word = bool(_VALUE.match(text)) or len(text) > 1
            ends_value = is_word and text not in _PREFIXES | _INFIXES
        at, previous, after_break = token.end(), text, False
        end = end if text == ";" else at
    if code[start:end].startswith("{") and code[start:end].endswith("}"):
        before, last, after = split_last_statement(code[start + 1 : end - 1])
        return code[: start + 1] + before, last, after + "}"
    return (code, "", "") if is_declaration else (code[:start], code[start:end], "")
