"""Writes a block's marked string as text, or as Markdown in which the page's text stays text."""

import re
import unicodedata

from ..layout.marks import (
    BOLD,
    BOLD_END,
    BREAK,
    CODE,
    CODE_END,
    DIGIT_GAP,
    END,
    GAP,
    IMAGE,
    IMAGES,
    ITALIC,
    ITALIC_END,
    LINK,
    LINKS,
    MATH,
    MATH_END,
    STRUCK,
    STRUCK_END,
    SUB,
    SUB_END,
    SUP,
    SUP_END,
    TARGET,
    URL,
    has_marks,
    unmarked,
    without_targets,
    words,
)

_OPENINGS = BOLD + ITALIC + STRUCK + SUP + SUB + CODE + LINK
_CLOSINGS = BOLD_END + ITALIC_END + STRUCK_END + SUP_END + SUB_END + CODE_END
_BLANK = f" {BREAK}{GAP}{DIGIT_GAP}"

# A pattern that starts with a set of characters is searched for several times faster.
_LOOSE = re.compile(
    f"[{_OPENINGS}{_CLOSINGS}{TARGET}]"
    f"(?:(?<=[{_OPENINGS}])[{_BLANK}{_CLOSINGS}{TARGET}]|(?<=[{_BLANK}][{_CLOSINGS}{TARGET}]))"
)
_LEADING = re.compile(f"((?<![{_OPENINGS}])[{_OPENINGS}]++)([{_BLANK}]+)")
_TRAILING = re.compile(f"((?<![{_BLANK}])[{_BLANK}]++)((?:[{_CLOSINGS}]|{URL})+)")
_EMPTY = re.compile(
    "|".join(a + b for a, b in zip(_OPENINGS, _CLOSINGS, strict=False)) + f"|{LINK}{URL}"
)
_JOINTS = (BOLD_END + BOLD, ITALIC_END + ITALIC, CODE_END + CODE, SUP_END + SUP)
_JOINED = re.compile("|".join(_JOINTS) + rf"(?![\d{LINK}])")
_FRACTION = re.compile(rf"{SUP}(\d+){SUP_END}[/⁄]{SUB}(\d+){SUB_END}")
# Brackets are boundary enough.
_NOTE_MARK = re.compile(rf"{SUP}({LINK}?\[[\w ]{{1,20}}\](?:{URL})?){SUP_END}")
_BLANKS = re.compile(f"[{_BLANK}](?:[{_BLANK}]+|(?<! ))")
_HUGS_NEXT = "([{“‘«/$€£¥₹#@"
_HUGS_PREVIOUS = ".,;:!?)]}”’»/%"

_SPANS = re.compile(
    f"([{CODE}{MATH}{TARGET}](?:(?<={TARGET})[^{END}]*{END}"
    f"|(?<={CODE})[^{CODE_END}]*{CODE_END}|(?<={MATH})[^{MATH_END}]*{MATH_END}))"
)
# Stands for one of those spans while the text around it is escaped.
_SPAN = "\ud820"
_EMPHASIS = re.compile(f"[{BOLD}{BOLD_END}{ITALIC}{ITALIC_END}{STRUCK}{STRUCK_END}]")
_STARS = BOLD + BOLD_END + ITALIC + ITALIC_END
_DEL, _DEL_END, _DROPPED = "\ud821", "\ud822", "\ud823"
_TO_ESCAPE = (
    r"(?<=[\\`|])",
    r"(?<=\*)(?:(?<! .)|(?! ))",
    r"(?<=_)(?:(?<![^\W_].)|(?![^\W_]))",
    r"(?<=<)(?!\s)",
    r"(?<=\][(:])",
    r"(?<=&)(?=#?\w+;)",
    r"(?<=~)(?:(?<=\S.)|(?=[~\ud800-\ud823]))",
    r"(?<=#)(?<!\S.)(?=#*\s*$)",
    f"(?<=!)(?={LINK})",
)
_IN_TEXT = re.compile(rf"[\\`|*_<(:&~#!](?:{'|'.join(_TO_ESCAPE)})")
_BRACKET = re.compile(r"[\[\]]")
_AT_LINE_START = re.compile(
    r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[>*]|[-+=#]+(?:\s|$)|:?-[-: ]*$|~~~))", re.MULTILINE
)
_SYNTAX = {
    **dict.fromkeys((BOLD, BOLD_END), "**"),
    **dict.fromkeys((ITALIC, ITALIC_END), "*"),
    **dict.fromkeys((STRUCK, STRUCK_END), "~~"),
    SUP: "<sup>",
    SUP_END: "</sup>",
    SUB: "<sub>",
    SUB_END: "</sub>",
    _DEL: "<del>",
    _DEL_END: "</del>",
    IMAGE: "![",
}
_IN_URL = re.compile(r"[\s<>\\|`\"]|&(?=#?\w+;)")
_UNUSUAL_IN_URL = re.compile(r"[^!#-%'*-;=?-\[\]-_a-{}~]")
_IN_TEX = re.compile(r"\\.|[$`]|<(?=[a-zA-Z/!?])|\](?=[(:])")

_NOT_TEXT = re.compile(f"[{_STARS}{CODE}{CODE_END}{LINK}]")
_NUMBERS_IN_A_ROW = re.compile(rf"({TARGET}(?<=\d.)[^{END}]*{END})(?={LINK}\d)")
_SCRIPT = re.compile(
    f"([{SUP}{SUB}])([^{SUP}{SUB}{SUP_END}{SUB_END}]*)[{SUP_END}{SUB_END}](?=(.?))"
)
_NEEDS_NO_SIGN = re.compile(r"st|nd|rd|th|er?|re|[ºª°®™©℠*†‡,]+|\[.*\]|\(.*\)|[$€£¥]")
_TEXT_SYNTAX = str.maketrans({STRUCK: "~~", STRUCK_END: "~~", MATH: "$", MATH_END: "$"})


def tidy(marked: str, *, links: bool, images: bool, on_one_line: bool = False) -> str:
    """Leaves only marks that hold something, with no space just inside. A break is a newline."""
    if marked.isascii() or not has_marks(marked):
        return marked
    if not images and IMAGE in marked:
        marked = IMAGES.sub(GAP, marked)
    if not links and LINK in marked:
        marked = LINKS.sub(rf"{DIGIT_GAP}\1{DIGIT_GAP}", marked)
    if SUB in marked:
        marked = _FRACTION.sub(rf"{DIGIT_GAP}\1/\2{DIGIT_GAP}", marked)
    while _LOOSE.search(marked):
        before = marked
        marked = _EMPTY.sub("", _TRAILING.sub(_swapped, _LEADING.sub(_swapped, marked)))
        if marked == before:
            break
    if SUP in marked:
        marked = _NOTE_MARK.sub(r"\1", marked)
    if "  " in marked or BREAK in marked or GAP in marked or DIGIT_GAP in marked:
        marked = _BLANKS.sub(_blank, marked)
    if _JOINTS[0] in marked or _JOINTS[1] in marked or _JOINTS[2] in marked or SUP in marked:
        marked = _JOINED.sub("", marked)
    marked = marked.strip()
    return marked.replace("\n", " ") if on_one_line else marked


def _swapped(match: re.Match[str]) -> str:
    return match[2] + match[1]


def _blank(match: re.Match[str]) -> str:
    blank = match[0]
    if BREAK in blank:
        return "\n"
    if " " in blank:
        return " "
    marked, start, end = match.string, match.start(), match.end()
    before = words(_behind(marked, start)).replace(" ", "")[-2:]
    after = words(marked[end : end + 8].partition(TARGET)[0])[:1]
    if not before or not after or marked[end] in (SUP, SUB):
        return ""
    if after.isdigit() and before[-1].isdigit():
        return " "
    is_decimal = after.isdigit() and before[0].isdigit() and before[-1] in ".,:"
    hugs = is_decimal or before[-1] in _HUGS_NEXT or after in _HUGS_PREVIOUS
    return " " if GAP in blank and not hugs else ""


def _behind(marked: str, position: int) -> str:
    """The last few characters before `position`, passing over a link's target."""
    near = marked[max(position - 8, 0) : position]
    if END in near and not words(near.rpartition(END)[2]):
        position = marked.rfind(TARGET, 0, position)
        return marked[max(position - 8, 0) : position]
    return near.rpartition(END)[2]


def as_markdown(tidied: str, *, starts_line: bool = True, in_cell: bool = False) -> str:
    if tidied.isascii() or not has_marks(tidied):
        return _escaped(tidied, starts_line).replace("\n", "  \n")
    parts = _SPANS.split(tidied)
    spans = parts[1::2]
    parts[1::2] = [_SPAN + END if span[0] == TARGET else _SPAN for span in spans]
    text = "".join(parts)
    is_emphatic = BOLD in text or ITALIC in text or STRUCK in text
    text = _escaped(_with_sound_emphasis(text) if is_emphatic else text, starts_line)
    if "[" in text or "]" in text:
        text = _with_escaped_labels(text)
    text = text.replace("\n", "  \n").replace(LINK, "[").replace(END, "")
    if is_emphatic or IMAGE in text or SUP in text or SUB in text:
        for mark, syntax in _SYNTAX.items():
            text = text.replace(mark, syntax)
    parts[::2] = text.split(_SPAN)
    parts[1::2] = map(_span_in_cell if in_cell else _span, spans)
    return "".join(parts)


def _escaped(text: str, starts_line: bool) -> str:
    text = _IN_TEXT.sub(_with_backslash, text)
    if starts_line and ("\n" in text or not text[:1].isalpha()):
        text = _AT_LINE_START.sub(_before_backslash, text)
    return text


def _with_backslash(match: re.Match[str]) -> str:
    return f"\\{match[0]}"


def _before_backslash(match: re.Match[str]) -> str:
    return f"{match[0]}\\"


def _with_escaped_labels(text: str) -> str:
    """A bracket in a link's or an image's text would end it."""
    out, depth = [], 0
    for part in re.split(f"([{LINK}{IMAGE}{END}])", text):
        depth += (part in (LINK, IMAGE)) - (part == END)
        out.append(_BRACKET.sub(_with_backslash, part) if depth else part)
    return "".join(out)


def _with_sound_emphasis(text: str) -> str:
    """Markdown only sees emphasis at the edge of a word. Elsewhere bold and italics are let go."""
    changes: dict[int, str] = {}
    opened: list[int] = []
    for match in _EMPHASIS.finditer(text):
        end = match.start()
        if match[0] in (BOLD, ITALIC, STRUCK):
            opened.append(end)
            continue
        start = opened.pop()
        is_struck = match[0] == STRUCK_END
        same = STRUCK + STRUCK_END if is_struck else _STARS
        before = changes.get(start - 1) or text[start - 1]
        touches = start > 0 and before in same and before in _CLOSINGS
        if touches or not (_is_edge(text, start, 1, same) and _is_edge(text, end, -1, same)):
            changes[start], changes[end] = (_DEL, _DEL_END) if is_struck else (_DROPPED, _DROPPED)
    if not changes:
        return text
    return _without_dropped(_EMPHASIS.sub(lambda mark: changes.get(mark.start(), mark[0]), text))


def _without_dropped(text: str) -> str:
    # Code spans that came to touch would read as one run of backticks.
    text = re.sub(f"(?<={_SPAN}){_DROPPED}+(?={_SPAN})", " ", text)
    return text.replace(_DROPPED, "")


def _is_edge(text: str, at: int, inward: int, same: str) -> bool:
    """Whether a delimiter at `at` is one, by CommonMark's rule of flanking."""
    inside, outside = at + inward, at - inward
    while text[inside] in same:
        inside += inward
    while 0 <= outside < len(text) and text[outside] in same:
        outside -= inward
    if not 0 <= outside < len(text) or text[outside].isspace():
        return True
    if text[outside] in _STARS:
        return False
    return not _is_punctuation(text[inside]) or _is_punctuation(text[outside])


def _is_punctuation(char: str) -> bool:
    category = unicodedata.category(char)
    return category[0] in "PS" or category == "Cs"


def _span_in_cell(span: str) -> str:
    return _span(span).replace("|", r"\|")


def _span(span: str) -> str:
    content = span[1:-1].replace("\n", " ")
    if span[0] == CODE and "`" not in content:
        return f"`{content}`"
    if span[0] == TARGET:
        if not _UNUSUAL_IN_URL.search(content):
            return f"]({content})"
        url = _IN_URL.sub(_quoted, content)
        if "(" in url or ")" in url:
            return f"]({url})" if re.fullmatch(r"[^()]*(\([^()]*\)[^()]*)*", url) else f"](<{url}>)"
        return f"]({url})"
    if span[0] == MATH:
        content = f"${safe_tex(content)}$"
    else:
        ticks = "`" + max(re.findall("`+", content))
        space = " " * (content.startswith("`") or content.endswith("`"))
        content = f"{ticks}{space}{content}{space}{ticks}"
    return content


def _quoted(match: re.Match[str]) -> str:
    return "&amp;" if match[0] == "&" else "".join(f"%{byte:02X}" for byte in match[0].encode())


def safe_tex(tex: str) -> str:
    """The same formula, but with nothing that ends it or reads as HTML, code or a link."""
    safe = {"$": r"\$", "`": r"\`", "<": "< ", "]": "] "}
    return _IN_TEX.sub(lambda match: safe.get(match[0], match[0]), tex).removesuffix("\\")


def as_text(tidied: str) -> str:
    if tidied.isascii() or not has_marks(tidied):
        return tidied
    # Two links in a row, such as page numbers, are not one number.
    text = _NUMBERS_IN_A_ROW.sub(r"\1 ", tidied) if END + LINK in tidied else tidied
    text = without_targets(text.replace(IMAGE, f" {IMAGE}"))
    count = 1
    while count and (SUP in text or SUB in text):
        text, count = _SCRIPT.subn(_script, _NOT_TEXT.sub("", text))
    if STRUCK in text or MATH in text:
        text = text.translate(_TEXT_SYNTAX)
    text = unmarked(text)
    if IMAGE in tidied:
        text = "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()
    return text


def _script(match: re.Match[str]) -> str:
    mark, content, following = match.groups()
    if not content.strip() or (mark == SUP and _NEEDS_NO_SIGN.fullmatch(content)):
        is_power = content[:1] == "(" and any(char.isdigit() for char in content)
        return f"^{content}" if is_power else content
    is_simple = re.fullmatch(r"[-−+]?[^\W_]+", content) and not following.isdigit()
    return ("^" if mark == SUP else "_") + (content if is_simple else f"({content})")
