"""A page's text as its markup lays it out, with no regard to style sheets."""

import re

_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd"}
    | {"details", "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer"}
    | {"form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li"}
    | {"main", "menu", "nav", "ol", "option", "p", "pre", "search", "section", "summary", "ul"}
)
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")


class TextWriter:
    """Takes tags and character data in order. Blocks break lines, and a table row is one line."""

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._gap = ""
        self._preformatted = 0
        self._cells_in_rows: list[int] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def start(self, tag: str) -> None:
        if tag == "tr":
            self._cells_in_rows.append(0)
        elif tag in ("td", "th") and self._cells_in_rows:
            if self._cells_in_rows[-1]:
                self._gap = self._gap.rstrip(" ") + "\t"
            self._cells_in_rows[-1] += 1
        self._preformatted += tag == "pre"
        self._boundary(tag)

    def end(self, tag: str) -> None:
        self._boundary(tag)
        self._preformatted -= tag == "pre"
        if tag == "tr":
            self._cells_in_rows.pop()

    def _boundary(self, tag: str) -> None:
        if tag in ("tr", "table") or (tag in _BLOCKS and not self._cells_in_rows):
            self._gap = "\n"
        elif tag in _BLOCKS:
            self._gap = self._gap or " "

    def data(self, text: str) -> None:
        if self._preformatted:
            self._write(text)
            return
        text = _SPACES.sub(" ", text)
        if text.startswith(" "):
            self._gap = self._gap or " "
        if words := text.strip(" "):
            self._write(words)
            self._gap = " " if text.endswith(" ") else ""

    def _write(self, text: str) -> None:
        at_line_start = not self._pieces or self._pieces[-1].endswith("\n")
        piece = (self._gap.lstrip(" \n") if at_line_start else self._gap) + text
        self._pieces.append(piece)
        self.length += len(piece)
        self._gap = ""
