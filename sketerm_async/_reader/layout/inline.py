"""Walks the tree, and writes what is inline into the flow. `walk` adds the blocks."""

from abc import ABC, abstractmethod
from functools import cache

from ..tree.nodes import (
    BLOCK,
    BOXED,
    CLIPPED,
    FRAME_BASE,
    HIDDEN,
    INVISIBLE,
    KEEPS_LINES,
    LOWERED,
    RAISED,
    RESIZED,
    STRUCK,
    Node,
)
from ..tree.urls import Urls, public
from . import marks
from .ages import date_of_age
from .blocks import Kind
from .code import is_copy_button
from .flow import Flow
from .formulas import formula_of
from .leaves import field_text, image_source
from .roles import (
    Hint,
    are_two_values,
    hint_of,
    is_drawn_copy,
    is_edit_link,
    is_named_picture,
    is_permalink,
    sign_of,
)

_CODE = (marks.CODE, marks.CODE_END)
_BOLD = (marks.BOLD, marks.BOLD_END)
_ITALIC = (marks.ITALIC, marks.ITALIC_END)
_EMPHASES = (_BOLD, _ITALIC)
_MARK_OF_TAG = {
    **dict.fromkeys(("b", "strong"), _BOLD),
    **dict.fromkeys(("i", "em", "var"), _ITALIC),
    **dict.fromkeys(("code", "kbd", "tt", "samp", "pre"), _CODE),
}
_MARK_OF_LOOK = {
    STRUCK: (marks.STRUCK, marks.STRUCK_END),
    RAISED: (marks.SUP, marks.SUP_END),
    LOWERED: (marks.SUB, marks.SUB_END),
}
_FORMULAS = ("math", "script", "mjx-container")
_DRAWN_TEXT = ("text", "foreignObject", "foreignobject")
_LEAVES = frozenset(
    {"br", "img", "svg", "input", "select", "textarea", "noscript", "rt", "wbr", *_FORMULAS}
)
_PLAIN = frozenset({"div", "p", "ul", "ol", "dd", "section", "article", "figure"})
_ODD = KEEPS_LINES | STRUCK | RAISED | LOWERED | CLIPPED
_OF_TEXT = INVISIBLE | KEEPS_LINES
_STYLED = BOXED | CLIPPED | RESIZED | STRUCK | RAISED | LOWERED
# Looking up an enum's member is slow, and these are needed for every element.
_NO_HINT, _CREDIT, _CLIPPED = Hint.NONE, Hint.CREDIT, Hint.CLIPPED
_ICONS = (Hint.ICON, Hint.TICK, Hint.CROSS)
_MAY_BE_TAKEN = frozenset({*_ICONS, Hint.FORMULA, Hint.CONTROL, Hint.COPY})
_NOTED = frozenset({" ref", "itemprop", "rel", "datetime", "accesskey"})
_DATED = frozenset({"datetime", "title", "data-tooltip", "data-original-title"})
# A forge's style sheet draws the sign of a diff's line from one of these.
_DIFF_SIGNS = ("data-type-marker", "data-code-marker")
# Each block inside a link has a copy of its URL.
_MAX_REPEATED = 8192
_TELLING = _NOTED | _DATED | {"aria-label", *_DIFF_SIGNS}


class InlineWalker(ABC):
    def __init__(self, root: Node, base: str, labelled: set[Node]) -> None:
        self.flow = Flow(root)
        self.urls = Urls(base)
        self._pieces = self.flow.pieces
        self._labelled = labelled
        # How many marks were open after each one that interrupted code.
        self._interruptions: list[int] = []
        # One element may be asked for each of thousands of icons in it.
        self._has_text = cache(_has_text)
        self._in_link = self._in_label = False
        self.in_title = self.in_signature = False
        # The fragment of the last permalink, and the id of the last element with no content.
        self.permalink = ""
        self.empty_anchor = ("", -1)

    @abstractmethod
    def block(self, node: Node, hint: Hint) -> None: ...

    def children(self, parent: Node) -> None:
        pieces, flow = self._pieces, self.flow
        append = pieces.append
        own = parent.look & _OF_TEXT
        previous = None
        for node in parent.children:
            if type(node) is not Node:
                previous = None
                if not pieces and node.isspace():
                    continue
                if own:
                    if own & INVISIBLE:
                        continue
                    node = node.replace("\n", marks.BREAK)
                if self._in_link:
                    flow.linked += len(node.strip())
                append(node)
                continue
            tag, look, attrs = node.tag, node.look, node.attrs
            hint = _NO_HINT
            if attrs:
                if classes := attrs.get("class"):
                    hint = hint_of(classes)
                has_more = classes is None or len(attrs) > 1
                is_told = hint is _CREDIT or (has_more and not _TELLING.isdisjoint(attrs))
                if is_told and not look & HIDDEN:
                    self._note(node, hint)
            if look & HIDDEN and tag != "script":
                continue
            if hint and self._takes(node, hint, parent):
                continue
            if "aria-hidden" in attrs and is_drawn_copy(node, parent):
                continue
            if tag in _LEAVES:
                self._leaf(node, parent)
            elif not look & BLOCK and FRAME_BASE not in attrs:
                if previous is not None and not self._in_code() and are_two_values(previous, node):
                    append(marks.GAP)
                previous = node
                if look & _STYLED or tag != "span" or hint or "id" in attrs:
                    self.inline(node, hint)
                else:
                    self.children(node)
            elif flow.on_one_line:
                append(" • " if tag == "li" else " ")
                self.inline(node, hint)
                append(" ")
            elif tag in _PLAIN and node.children and not (hint or look & _ODD or "role" in attrs):
                # All that `block` would do for it. A test holds the two equal, and so for `span`.
                flow.enter(node)
                self.children(node)
                flow.leave()
            else:
                self.block(node, hint)

    def _note(self, node: Node, hint: Hint) -> None:
        flow, attrs = self.flow, node.attrs
        if not _DATED.isdisjoint(attrs) and (day := date_of_age(node)):
            node.children = [day]
            attrs.setdefault("datetime", None)
        elif (
            "aria-label" in attrs
            and not (hint in _ICONS or self._in_link or self.in_title)
            and is_named_picture(node, flow.on_one_line)
        ):
            node.children = [f" {node.get('aria-label')} "]
        elif (sign := attrs.get(_DIFF_SIGNS[0]) or attrs.get(_DIFF_SIGNS[1])) in ("+", "-"):
            node.children.insert(0, f"{sign} ")
        if hint is not _CREDIT and _NOTED.isdisjoint(attrs):
            return
        if node.look & BLOCK and not flow.on_one_line:
            flow.flush()
        flow.layout.noted.append((node, len(flow.layout.blocks)))

    def inline(self, node: Node, hint: Hint = Hint.NONE) -> None:
        """The content of `node`, with the marks that its tag and its style call for."""
        tag, look = node.tag, node.look
        if not node.children:
            if name := node.attrs.get("id") or node.attrs.get("name"):
                self.empty_anchor = name, len(self.flow.layout.blocks)
            return
        gap, wanted = "", []
        if look & _STYLED or hint is _CLIPPED:
            wanted = [mark for bit, mark in _MARK_OF_LOOK.items() if look & bit]
            if not look & (RAISED | LOWERED):
                # One letter in a box of its own is an initial, or part of an animated word.
                is_apart = (look & (BOXED | CLIPPED) or hint is _CLIPPED) and tag != "code"
                gap = marks.GAP if is_apart and len(node.text(2)) > 1 else marks.DIGIT_GAP
        was = self._in_link, self._in_label
        if tag == "a":
            if url := node.attrs.get("href"):
                if "#" in url and is_permalink(node, self.in_title):
                    self.permalink = url.partition("#")[2]
                    return
                if self.in_title and is_edit_link(node):
                    return
                if self._is_link(node, url):
                    self._in_link = True
                    wanted.insert(0, (marks.LINK, f"{marks.TARGET}{public(url)}{marks.END}"))
                elif self.in_signature and node.text(20)[:1] == "[":
                    return
        elif tag == "button" and "id" in node.attrs and is_copy_button(node):
            return
        elif tag == "label":
            self._in_label = True
        elif tag in _MARK_OF_TAG:
            wanted.append(_MARK_OF_TAG[tag])
        elif tag == "q":
            node = Node(tag, {}, look, ["“", *node.children, "”"])
        if gap:
            self._pieces.append(gap)
        count = 0
        for mark in wanted:
            count += self._open(mark)
        self.children(node)
        while count:
            self._close()
            count -= 1
        if gap:
            self._pieces.append(gap)
        self._in_link, self._in_label = was

    def _is_link(self, node: Node, url: str) -> bool:
        if self._in_link or self.in_signature:
            return False
        if len(url) > _MAX_REPEATED and any(each.look & BLOCK for each in node.descendants()):
            return False
        address, mark, fragment = url.partition("#")
        if self.in_title and mark and address == self.urls.base and not node.look & RAISED:
            # A heading that is a link to itself or to the table of contents.
            is_note = len(node.text(5)) < 4 and not fragment.startswith("toc")
            is_note = is_note and not any(map(date_of_age, node.elements()))
            self.permalink = self.permalink if is_note else fragment
            return is_note
        return True

    def _open(self, mark: tuple[str, str]) -> bool:
        """Code can hold no other mark, so it ends before one and goes on inside."""
        open_marks = self.flow.open_marks
        if open_marks and not _may_stand_in(open_marks, mark):
            return False
        if open_marks and open_marks[-1] is _CODE:
            self._pieces.append(marks.CODE_END + mark[0] + marks.CODE)
            open_marks.insert(-1, mark)
            self._interruptions.append(len(open_marks))
        else:
            self._pieces.append(mark[0])
            open_marks.append(mark)
        return True

    def _close(self) -> None:
        open_marks = self.flow.open_marks
        if self._interruptions and self._interruptions[-1] == len(open_marks):
            self._interruptions.pop()
            self._pieces.append(marks.CODE_END + open_marks.pop(-2)[1] + marks.CODE)
        else:
            self._pieces.append(open_marks.pop()[1])

    def _in_code(self) -> bool:
        return _CODE in self.flow.open_marks

    def _atom(self, marked: str) -> None:
        in_code = self._in_code()
        self._pieces.append(f"{marks.CODE_END}{marked}{marks.CODE}" if in_code else marked)

    def _takes(self, node: Node, hint: Hint, parent: Node) -> bool:
        """Whether `node` needs no more than this."""
        if hint not in _MAY_BE_TAKEN:
            return False
        if hint is Hint.FORMULA:
            return self._formula(node)
        if (
            hint in _ICONS
            and self._may_say_yes_or_no(node, parent)
            and (sign := sign_of(node, hint))
        ):
            self._pieces.append(f" {sign} ")
            return True
        return (hint in (Hint.ICON, Hint.CONTROL) and len(node.text(40)) < 40) or (
            hint is Hint.COPY and is_copy_button(node)
        )

    def _may_say_yes_or_no(self, icon: Node, parent: Node) -> bool:
        """In a cell, an item or a line of text. On a control, or alone, a cross means "close"."""
        if icon.look & INVISIBLE or self._in_link or self._in_label or self.in_title:
            return False
        if parent.tag in ("a", "button") or "button" in (parent.get("role"), icon.get("role")):
            return False
        flow = self.flow
        if flow.on_one_line:
            return True
        holder = flow.box.node
        is_first = not any(piece.strip() for piece in self._pieces[-3:])
        return (is_first or holder.tag == "li") and self._has_text(holder)

    def _formula(self, node: Node) -> bool:
        formula = formula_of(node)
        if formula is None:
            return False
        if formula.stands_alone and formula.tex and not self.flow.on_one_line:
            self.flow.flush()
            self.flow.add(Kind.FORMULA, formula.tex, formula.tex)
        elif formula.tex:
            self._atom(f"{marks.MATH}{formula.tex}{marks.MATH_END}")
        return True

    def _leaf(self, node: Node, parent: Node) -> None:
        tag = node.tag
        if tag == "br":
            self._pieces.append(marks.BREAK)
        elif tag in _FORMULAS:
            self._formula(node)
        elif node.look & INVISIBLE:
            return
        elif tag == "img":
            self._image(node, parent if parent.tag == "picture" else None)
        elif tag == "svg":
            self._pieces += [f" {e.text()} " for e in node.descendants() if e.tag in _DRAWN_TEXT]
            # A drawing that is all that a cell holds is its value.
            if (
                parent.tag == "td"
                and (name := node.get("aria-label"))
                and not self._has_text(parent)
            ):
                self._pieces.append(f" {name} ")
        elif tag == "rt":
            self._pieces.append(f"({node.text()})")
        elif tag in ("input", "select", "textarea"):
            text = field_text(node, self._in_label or node in self._labelled)
            if text:
                self._pieces.append(f" {text} ".replace("\n", marks.BREAK))

    def _image(self, node: Node, picture: Node | None) -> None:
        alt = node.get("alt")
        if "emoji" in node.get("class") and 0 < len(alt) < 12 and not alt.isascii():
            self._pieces.append(alt)
        elif written := image_source(node, picture):
            url = self.urls.absolute(written)
            if url.startswith(("http://", "https://")) or (
                url and ":" not in url.partition("/")[0]
            ):
                self._atom(f"{marks.IMAGE}{alt}{marks.TARGET}{url}{marks.END}")


def _may_stand_in(open_marks: list[tuple[str, str]], mark: tuple[str, str]) -> bool:
    if mark in open_marks:
        return mark[0] in (marks.SUP, marks.SUB)
    # Markdown's stars do not nest reliably, so the outer emphasis stands for both.
    return mark not in _EMPHASES or not any(e in _EMPHASES or e is _CODE for e in open_marks)


def _has_text(node: Node) -> bool:
    return bool(node.text(1))
