"""What a page's structure alone says is not its content."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress

from ..layout import marks
from ..layout.blocks import Box, Kind, Layout
from ..layout.roles import Hint, hint_of
from ..tree.nodes import FIXED, FRAME_BASE, Node
from .furniture import asks_for_alert, is_menu, is_prompt, is_shop_button

_AREA_OF_ROLE = {
    "navigation": "nav",
    "search": "nav",
    "menubar": "nav",
    "doc-toc": "toc",
    "banner": "banner",
    "contentinfo": "banner",
    "complementary": "aside",
    "main": "main",
    "article": "article",
    "dialog": "dialog",
    "alertdialog": "dialog",
    "note": "note",
    "doc-footnote": "note",
}
_CONSENT = re.compile(r"cookie|consent|gdpr|privacy|onetrust|cmp(?<![a-z]...)(?![a-z-])")
_ABOUT_COOKIES = re.compile(
    r"cookie|kakor|evästee|ciastecz|çerez|куки|クッキー|쿠키|your (?:consent|privacy)"
    r"|access information on|personal data",
    re.IGNORECASE,
)
_AGREEING = re.compile(
    r"accept|agree|got it|\bok\b|allow|reject|decline|consent|we use|uses cookies|akzept|acept"
    r"|accett|aceit|zustimm",
    re.IGNORECASE,
)
_PAGER = re.compile(
    r"\W*(?:prev(?:ious)?|next)(?: (?:page|topic|chapter|section))?\W*", re.IGNORECASE
)
_SUGGESTING = re.compile(
    r"(?:\w+ ){0,2}(?:recently viewed|viewed recently)(?: \w+)?"
    r"|you (?:may|might) also (?:like|love)\W*"
    r"|(?:customers|people) (?:who .{,30})?also (?:bought|viewed)|(?:related|similar|recommended) "
    r"(?:products|items)|leave an? (?:reply|comment)\b.{,60}",
    re.IGNORECASE,
)
_NAVIGATION = re.compile(
    r"breadcrumb|(?<![a-z])(?:skip|pager|pagination|prev-?next|navbar|nav(?:header|footer))"
)
_SURROUNDINGS = re.compile(
    r"(?:^|\s)(?:(?:site|page|side|top|left|main)[-_]?)?(?:sidebar|nav|navigation|menu|footer)(?:\s|$)"
)
_TELLING = re.compile(r"cookie|consent|gdpr|privacy|onetrust|cmp|bread|skip|pag[ei]|prev|nav")
_LANDMARKS = frozenset(
    {"main", "article", "section", "nav", "search", "header", "footer", "aside", "dialog"}
    | {"iframe", "frame"}
)
# No notice, pager or form for an alert is longer than this.
_MAX_NOTICE, _MAX_PAGER, _MAX_ALERT = 4000, 500, 200


def area_of(node: Node) -> str:
    """The landmark that an element is, by its role or else its tag."""
    role = node.attrs.get("role")
    return _AREA_OF_ROLE.get(role, node.tag) if role else node.tag


@dataclass(slots=True)
class Measures:
    """Running totals over the blocks, so that any box is measured at once."""

    chars: list[int]
    linked: list[int]

    @classmethod
    def of(cls, layout: Layout) -> "Measures":
        blocks = layout.blocks
        return cls(
            [0, *accumulate([len(block.words) for block in blocks])],
            [0, *accumulate([block.linked for block in blocks])],
        )

    def size(self, box: Box) -> int:
        return self.chars[box.end] - self.chars[box.start]

    def link_share(self, box: Box) -> float:
        return (self.linked[box.end] - self.linked[box.start]) / max(self.size(box), 1)


class Landmarks:
    """`main` is the box that the page calls its main one, or else the whole page.

    `chrome` has banners, navigation, sidebars and footers. `never` has what is content on no page:
    cookie notices, and links to the previous and next page.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.measures = measures = Measures.of(layout)
        self.chrome: list[Box] = []
        # Blocks with a link that is marked as leading to the previous or next page.
        self._turning = {
            layout.blocks[at]
            for node, at in layout.noted
            if at < len(layout.blocks) and node.tag == "a" and _turns_page(node)
        }
        self.never: list[Box] = [*self._pagers(), *self._suggestions()]
        mains: list[Box] = []
        self._articles: list[Box] = []
        # The last position that is inside content, inside a section, and inside a frame.
        content_end = section_end = frame_end = 0
        whole = measures.chars[-1]
        for box in layout.boxes:
            node = box.node
            attrs = node.attrs
            is_named = attrs and (
                _is_telling(attrs.get("class")) or ("id" in attrs and _is_telling(attrs["id"]))
            )
            if not (is_named or node.tag in _LANDMARKS or "role" in attrs or node.look & FIXED):
                continue
            area, size = area_of(node), measures.size(box)
            in_content, in_section = box.start < content_end, box.start < section_end
            if FRAME_BASE in node.attrs:
                frame_end = max(frame_end, box.end)
            if area in ("main", "article"):
                content_end = max(content_end, box.end)
                if area == "main" and size and box.start >= frame_end:
                    mains.append(box)
                elif area == "article":
                    self._articles.append(box)
            elif area == "section":
                section_end = max(section_end, box.end)
            elif size * 10 <= whole * 9 and (
                area in ("search", "banner")
                or (
                    area == "nav" and not (in_content and in_section and "contents" in node.names())
                )
                or (area in ("header", "footer") and not in_content and not in_section)
                or (area == "aside" and self._is_sidebar(box, in_content))
            ):
                self.chrome.append(box)
            if (is_named or node.look & FIXED or area == "dialog") and attrs and size < whole:
                names = node.names()
                if size < _MAX_NOTICE and self._is_cookie_notice(box, area, names):
                    self.never.append(box)
                elif (
                    size < _MAX_PAGER and _NAVIGATION.search(names) and self._may_be_navigation(box)
                ):
                    self.chrome.append(box)
            elif node.look & FIXED and size < min(whole, _MAX_NOTICE):
                self.never += [box] * self._is_cookie_notice(box, area, "")
        self.has_main = bool(mains)
        self.main = around(mains[0], max(main.end for main in mains)) if mains else layout.boxes[0]

    def content(self, region: Box | None = None, unwanted: Sequence[Box] = ()) -> list[bool]:
        """For each block, whether it is in the main box and in no chrome."""
        region = region or self.main
        count = len(self._layout.blocks)
        kept = [False] * region.start + [True] * (region.end - region.start)
        kept += [False] * (count - region.end)
        for box in (*self.chrome, *self.never, *unwanted):
            if not box.start <= region.start < region.end <= box.end:
                kept[box.start : box.end] = [False] * (box.end - box.start)
        return kept

    def content_of_manual(self) -> list[bool]:
        """Manuals keep their text in an `article`, if they have one, and name what is around it."""
        main, measures = self.main, self.measures
        inside = [box for box in self._layout.boxes if main.start <= box.start < main.end]
        articles = [box for box in self._articles if main.start <= box.start < main.end]
        if articles and all(box.end <= articles[0].end for box in articles):
            rest = sum(
                len(block.words) - block.linked
                for block in compress(self._layout.blocks, self.content(main, articles[:1]))
            )
            if rest < max(_MAX_PAGER, measures.size(articles[0]) // 10):
                return self.content(articles[0])
        named = [
            box
            for box in inside
            if box.node.attrs
            and box.node.tag != "section"
            and _names_surroundings(box.node.attrs.get("class"), box.node.attrs.get("id"))
            and not (self.has_main and measures.link_share(box) < 0.5)
            and not self._is_in_the_text(box)
            and (measures.link_share(box) > 0.5 or measures.size(box) * 4 < measures.size(main))
            and self._may_be_navigation(box)
        ]
        kept = self.content(main, named + self._turners())
        if not self.has_main:
            end = self._lead_end(kept)
            kept[:end] = [False] * end
        return kept

    def _is_in_the_text(self, box: Box) -> bool:
        """A book's "sidebar" is a box of the author's own, with more prose than links."""
        blocks = self._layout.blocks[box.start : box.end]
        is_prose = any(len(block.words) - block.linked > 40 for block in blocks)
        is_mostly_text = self.measures.link_share(box) < (0.7 if len(blocks) < 8 else 0.4)
        return "sidebar" in box.node.names() and is_prose and is_mostly_text

    def _turners(self) -> list[Box]:
        return [
            block.box
            for block in self._turning
            if block.linked * 2 > len(block.words) and self.measures.size(block.box) < _MAX_PAGER
        ]

    def _is_sidebar(self, aside: Box, in_content: bool) -> bool:
        node = aside.node
        is_note = "footnote" in node.names() or hint_of(node.get("class")) is Hint.CALLOUT
        return not is_note and (not in_content or self.measures.link_share(aside) > 0.5)

    def _may_be_navigation(self, box: Box) -> bool:
        blocks = self._layout.blocks[box.start : box.end]
        return any(block.linked for block in blocks) and all(
            b.level != 1 or b.kind is Kind.ROW for b in blocks
        )

    def _is_cookie_notice(self, box: Box, area: str, names: str) -> bool:
        floats = box.node.look & FIXED or area == "dialog"
        if not floats and not _CONSENT.search(names):
            return False
        blocks = self._layout.blocks[box.start : box.end]
        if any(b.kind is Kind.CODE or (b.kind is Kind.HEADING and b.level == 1) for b in blocks):
            return False
        text = " ".join(block.words for block in blocks)
        if not _ABOUT_COOKIES.search(text):
            return False
        has_button = bool(box.node.find("button", "input"))
        if floats:
            # A fixed sidebar may link to a page about cookies.
            is_prose = self.measures.link_share(box) < 0.6
            is_line = len(blocks) < 4 and any(block.linked for block in blocks)
            return is_prose and (has_button or is_line or bool(_AGREEING.search(text)))
        # A policy page has sections named after cookies too, but nothing to press in them.
        is_named = re.search(r"banner|notice|bar|popup|consent|modal", names)
        return (
            box.node.tag != "section"
            and bool(has_button or is_named)
            and bool(_AGREEING.search(text))
        )

    def _pagers(self) -> list[Box]:
        """Small tables whose links are "Prev", "Next" and the like."""
        found = []
        for block in [block for block in self._layout.blocks if block.cells]:
            table = block.box.parent
            if table is None or table.end - table.start > 4:
                continue
            labels = [marks.words(label) for label, _ in marks.LINKS.findall(block.content)]
            is_pager = block in self._turning or any(map(_PAGER.fullmatch, labels))
            if is_pager and self.measures.size(table) < _MAX_PAGER:
                found.append(table)
        return found

    def _suggestions(self) -> Iterator[Box]:
        """Sections that change with the visitor, or ask something of them."""
        blocks = self._layout.blocks
        found = [
            (at, block)
            for at, block in enumerate(blocks)
            if block.level > 1 and _SUGGESTING.fullmatch(block.words)
        ]
        if not found:
            return
        pictures = [0, *accumulate(marks.IMAGE in block.content for block in blocks)]
        prose = [0, *accumulate(len(block.words) - block.linked > 200 for block in blocks)]
        plain = [at for at, b in enumerate(blocks) if b.level and not (b.cells or b.linked)]
        ends = {
            level: [*(at for at in plain if blocks[at].level <= level), len(blocks)]
            for level in {heading.level for _, heading in found}
        }
        for at, heading in found:
            above, later = around(heading.box, min(at + 2, len(blocks))), ends[heading.level]
            end = min(later[bisect_right(later, at)], above.end)
            is_cards = pictures[end] > pictures[at + 1] and prose[end] == prose[at + 1]
            is_form = end == above.end and above.start == at and above.node.find("textarea")
            if is_cards or is_form:
                yield Box(heading.box.node, heading.box.parent, heading.box.index, at, end)

    def shop_controls(self) -> list[int]:
        """The blocks of a shop's buttons, and beside those of the form that asks for an alert."""
        blocks = self._layout.blocks
        found = list(compress(range(len(blocks)), map(is_shop_button, blocks)))
        for box in self._layout.boxes if found else ():
            if box.node.tag == "form" and self.measures.size(box) < _MAX_ALERT:
                text = " ".join(block.words for block in blocks[box.start : box.end])
                if asks_for_alert(box.node, text) and not any(map(str.isdigit, text)):
                    found += range(box.start, box.end)
        return found

    def content_of_short_page(self) -> list[bool]:
        """Also without the menus that only their names tell."""
        main, measures = self.main, self.measures
        menus = [
            box
            for box in self._layout.boxes
            if is_menu(box)
            and measures.size(box) < measures.size(main)
            and measures.link_share(box) > 0.4
            and self._may_be_navigation(box)
        ]
        footers = [
            box
            for box in self._layout.boxes[1:]
            if box.end == main.end
            and "footer" in box.node.names().split()
            and not self.has_main
            and measures.size(box) * 2 < measures.size(main)
        ]
        kept, blocks = self.content(main, menus + footers), self._layout.blocks
        for at in [at for at, block in enumerate(blocks) if is_prompt(block)]:
            kept[at] = False
            is_last = not any(kept[at + 1 : at + 2]) or blocks[at + 1].kind is Kind.HEADING
            if at and is_last and blocks[at - 1].kind is Kind.HEADING and blocks[at - 1].level > 1:
                kept[at - 1] = False
        return kept

    def _lead_end(self, kept: list[bool]) -> int:
        """Where the links end that stand before the first heading or sentence."""
        end = 0
        for at, block in compress(enumerate(self._layout.blocks), kept):
            is_link = block.linked * 2 > len(block.words)
            is_sentence = not is_link and (len(block.words) > 80 or block.words.endswith("."))
            if block.kind in (Kind.HEADING, Kind.CODE) or is_sentence:
                return end
            end = at + 1 if is_link else end
        return 0


@lru_cache(maxsize=8192)
def _is_telling(names: str | None) -> bool:
    return bool(names and _TELLING.search(names.lower()))


@lru_cache(maxsize=1024)
def _names_surroundings(*names: str | None) -> bool:
    return bool(_SURROUNDINGS.search(" ".join(filter(None, names)).lower()))


def _turns_page(link: Node) -> bool:
    return link.get("accesskey") in ("p", "n") or link.get("rel") in ("prev", "next")


def around(box: Box, end: int) -> Box:
    """The nearest box, from `box` up, that reaches the position `end`."""
    while box.end < end and box.parent is not None:
        box = box.parent
    return box
