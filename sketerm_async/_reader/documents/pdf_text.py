"""The text of one of liteparse's blocks, as HTML.

liteparse marks it up as Markdown but escapes only `*`, `_` and `\\`. So a mark counts only where
the page itself does not have those characters, and a PDF's words cannot become markup.

It also runs a paragraph on into the next, or into code, so a block is cut where its lines show it.
"""

import itertools
import re
from html import escape
from typing import NamedTuple

from liteparse.types import LayoutBlock, TextItem

from .converted import formula_html

_TOKEN = re.compile(
    r"\\(?P<escaped>[\\*_])|(?P<stars>\*{1,3})|(?P<struck>~~)|(?P<tag></?(?:sup|sub|u)>)"
    r"|`(?P<code>[^`]+)`|\[(?P<label>(?:[^\[\]]|\[[^\[\]]*\])*+)\]\((?P<url>(?:[^\s()]|\([^\s()]*\))*+)\)"
    r"|(?P<tex>\$[^$]+\$)|[&<>]"
)
_LITERALLY = {"struck": "~~", "code": "`", "url": "]("}
_TAGS_OF_STARS = {1: ("i",), 2: ("b",), 3: ("b", "i")}
# Where a font's size is set by scaling, liteparse takes whole words for raised.
_RAISED_WORDS = re.compile(r"(?:(?<= )|^)<(su[bp])>([^<]*[^\W\d_]{2}[^<]*)</\1>")
_UNSPACED = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]"
_is_unspaced = re.compile(_UNSPACED).match
_FIXED_PITCH = re.compile(r"mono(?!type)|courier|consol|cm(sl)?tt|typewriter|sftt", re.IGNORECASE)
_LETTER = re.compile(r"[^\W_]")
_TAG_OR_LETTER = re.compile(r"<[^>]*>|&#?\w+;|([^\W_])")
_TAG_OR_SPACE = re.compile(r"<[^>]*>|( +)")
_HYPHENATED = re.compile(r"\b\w+(?:-\w+)+")


def hyphenated_words(text: str) -> set[tuple[str, str]]:
    words = (word.split("-") for word in set(_HYPHENATED.findall(text.lower())))
    return {pair for word in words for pair in itertools.pairwise(word)}


def put_back_scripts(blocks: list[LayoutBlock], items: list[TextItem]) -> list[LayoutBlock]:
    """liteparse can make a block of the lowered 2 in the formula of water."""
    kept: list[LayoutBlock] = []
    for block in blocks:
        own = block.text_item_indices
        is_stray = len(own) == 1 and len(items[own[0]].text) < 5 and block.kind == "paragraph"
        if not (is_stray and any(_takes(host, own[0], items) for host in kept[-2:])):
            kept.append(block)
    return kept


def _takes(host: LayoutBlock, index: int, items: list[TextItem]) -> bool:
    script, text = items[index], host.text or ""
    for at, base in enumerate(items[each] for each in host.text_item_indices):
        shift = (script.y + script.height / 2 - base.y - base.height / 2) / (base.height or 1)
        touches = abs(script.x - base.x - base.width) < 0.15 * base.height
        if not (touches and script.height < 0.85 * base.height and 0.1 < abs(shift) < 0.7):
            continue
        following = [items[each] for each in host.text_item_indices[at + 1 : at + 2]]
        before, after = base.text[-8:], following[0].text[:8] if following else ""
        if text.count(old := f"{before} {after}".strip()) == 1:
            is_joined = any(abs(each.x - script.x - script.width) < 1.5 for each in following)
            tag, space = "sub" if shift > 0 else "sup", "" if is_joined else " "
            host.text = text.replace(old, f"{before}<{tag}>{script.text}</{tag}>{space}{after}")
            host.text_item_indices.insert(at + 1, index)
            return True
    return False


def inline_html(markdown: str, pieces: list[str], hyphenated: set[tuple[str, str]]) -> str:
    """`pieces` are the runs of text that the page has there."""
    return _html(_mended(_RAISED_WORDS.sub(r"\2", markdown), pieces, hyphenated), pieces)


def _mended(text: str, pieces: list[str], hyphenated: set[tuple[str, str]]) -> str:
    """At a line's end a word keeps its own hyphen, and Chinese and Japanese get no space."""
    for before, after in itertools.pairwise(filter(None, pieces)):
        if before[-1] == "-":
            first, second = re.split(r"\W", before[:-1])[-1], re.split(r"\W", after)[0]
            if (first.lower(), second.lower()) in hyphenated:
                lead = before[-len(first) - 6 : -1]
                text = text.replace(f"{lead}{second}", f"{lead}-{second}", 1)
        elif _is_unspaced(before[-1]) and _is_unspaced(after) and len(before) > 8:
            text = text.replace(f"{before[-3:]} {after[:3]}", f"{before[-3:]}{after[:3]}", 1)
    return text


def _html(markdown: str, pieces: list[str]) -> str:
    shown = "".join(pieces)
    open_tags: set[str] = set()

    def toggled(tag: str) -> str:
        open_tags.symmetric_difference_update({tag})
        return f"<{tag}>" if tag in open_tags else f"</{tag}>"

    def written(token: re.Match[str]) -> str:
        kind, whole = token.lastgroup, token[0]
        if kind == "escaped":
            return token[kind]
        if kind == "stars":
            return "".join(map(toggled, _TAGS_OF_STARS[len(whole)]))
        # liteparse gives a formula as one piece, in TeX. Other dollar signs are money.
        if kind == "tex" and whole in pieces and re.search(r"[\\^_]", whole):
            return formula_html(whole[1:-1])
        if kind in (None, "tex") or _LITERALLY.get(kind, whole) in shown:
            return escape(whole[0], False) + _TOKEN.sub(written, whole[1:])
        if kind == "struck":
            return toggled("s")
        if kind == "code":
            return f"<code>{escape(token[kind], False)}</code>"
        if kind == "url":
            return f'<a href="{escape(token[kind])}">{_html(token["label"], pieces)}</a>'
        return "" if "u>" in whole else whole

    return _TOKEN.sub(written, markdown) + "".join(f"</{tag}>" for tag in sorted(open_tags))


class _Line(NamedTuple):
    items: list[TextItem]
    left: float
    right: float
    y: float
    height: float
    is_code: bool


def paragraphs(html: str, items: list[TextItem]) -> list[str]:
    """`html`, which has the text of `items`, as paragraphs and code."""
    lines = _lines(items)
    counts = [sum(len(_LETTER.findall(item.text)) for item in line.items) for line in lines]
    breaks = _breaks(lines)
    if not any(breaks) and not any(line.is_code for line in lines):
        return [f"<p>{html}</p>"]
    letters = [each.start() for each in _TAG_OR_LETTER.finditer(html) if each[1]]
    if [html[at] for at in letters] != _LETTER.findall("".join(item.text for item in items)):
        return [f"<p>{html}</p>"]
    runs = [0, *(at for at, kind in enumerate(breaks, 1) if kind)]
    cuts = [_cut(html, letters, sum(counts[:at]), lines[at]) for at in runs[1:]]
    written: list[str] = []
    for start, end, a, b in zip(runs, [*runs[1:], None], [0, *cuts], [*cuts, None], strict=True):
        if lines[start].is_code:
            written.append(_code(lines[start:end]))
        elif start and breaks[start - 1] == "<br>":
            written[-1] = f"{written[-1].removesuffix('</p>')}<br>{html[a:b]}</p>"
        else:
            written.append(f"<p>{html[a:b]}</p>")
    return written


def _lines(items: list[TextItem]) -> list[_Line]:
    runs: list[list[TextItem]] = []
    for item in items:
        if not runs or abs(item.y - runs[-1][0].y) > 0.7 * max(item.height, runs[-1][0].height):
            runs.append([])
        runs[-1].append(item)
    return [
        _Line(
            run,
            min(item.x for item in run),
            max(item.x + item.width for item in run),
            (main := max(run, key=lambda item: item.width)).y,
            main.height,
            all(_FIXED_PITCH.search(item.font_name or "") for item in run),
        )
        for run in runs
    ]


def _breaks(lines: list[_Line]) -> list[str]:
    """What stands between each two lines: nothing, a line break, or a new paragraph."""
    pairs = list(itertools.pairwise(lines))
    if not pairs:
        return []
    pitch = min((b.y - a.y for a, b in pairs if b.y - a.y > a.height * 0.8), default=0)
    left, right = min(line.left for line in lines), max(line.right for line in lines)

    def between(above: _Line, line: _Line) -> str:
        if above.is_code and line.is_code:
            return ""
        is_far = line.y - above.y > min(pitch + 0.25 * line.height, 2.1 * line.height)
        first = line.items[0].words[0].width if line.items[0].words else line.items[0].width
        # The next line's first word would have fitted.
        room = max(right - above.right, above.left - left - 3 * line.height)
        is_ended = room > first + 0.15 * (right - left) + line.height
        if is_far or (is_ended and above.is_code != line.is_code):
            return "<p>"
        return "<br>" if is_ended else ""

    breaks = [between(*pair) for pair in pairs]
    # A line of code that the text wraps into, or out of, is a part of that text.
    for at, (above, line) in enumerate(pairs):
        if above.is_code != line.is_code and not breaks[at]:
            is_indented = line.is_code and line.left > above.left + line.height
            breaks[at] = "<p>" if is_indented or above.is_code else ""
            lines[at + 1] = line._replace(is_code=is_indented)
            pairs[at + 1 : at + 2] = itertools.pairwise(lines[at + 1 : at + 3])
    return breaks


def _cut(html: str, letters: list[int], count: int, line: _Line) -> int:
    """Where in `html` the line starts that has `count` letters before it."""
    start = letters[count - 1] + 1 if count else 0
    end = letters[count] if count < len(letters) else len(html)
    lead = _LETTER.split(" ".join(item.text for item in line.items), maxsplit=1)[0]
    spaces = [each.end() for each in _TAG_OR_SPACE.finditer(html, start, end) if each[1]]
    return spaces[max(len(spaces) - 1 - len(re.findall(" +", lead)), 0)] if spaces else end


def code_html(items: list[TextItem]) -> str:
    """With the indentation that the page shows."""
    return _code(_lines(items))


def _code(lines: list[_Line]) -> str:
    left = min(line.left for line in lines)
    written = []
    for line in lines:
        text = ""
        for item in line.items:
            column = round((item.x - left) * len(item.text) / (item.width or 1))
            text = f"{text}{' ' * bool(text)}".ljust(min(column, 200)) + item.text
        written.append(escape(text, False))
    return "<pre>\n{}</pre>".format("\n".join(written))
