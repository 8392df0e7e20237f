"""Rewrites an office file where anydoc would read it otherwise than it shows.

anydoc reads hidden text, and joins raised or lowered text to what stands before it, so that 10 to
the power of 3 reads 103. So hidden text is taken out, and raised text is put between characters
that no document has, which `SCRIPT_TAGS` turns into tags.
"""

import copy
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from lxml import etree

from .converted import DocumentError
from .old_word import repaired_doc
from .symbols import TABLES

MAX_UNPACKED_BYTES = 256 << 20
UNCOMPUTED = "some formulas were saved without their results, and their cells are empty"
SCRIPT_TAGS = {0xFDD0: "<sup>", 0xFDD1: "</sup>", 0xFDD2: "<sub>", 0xFDD3: "</sub>"}
SCRIPT_TAGS |= {0xFDD5: "<code>", 0xFDD6: "</code>"}
# Before the text of an item that is given as a bullet: its kind of numeral, and its number.
ITEM_NUMBER = re.compile("\ufdd7([1aAiI])(\\d{1,9})\ufdd7")

Element = etree._Element  # noqa: SLF001


class Look(Enum):
    PLAIN = "{}"
    RAISED = "\ufdd0{}\ufdd1"
    LOWERED = "\ufdd2{}\ufdd3"
    CODE = "\ufdd5{}\ufdd6"
    HIDDEN = ""


class Repaired(NamedTuple):
    body: bytes
    title: str = ""
    author: str = ""
    warnings: tuple[str, ...] = ()
    # anydoc names sheets only where there are several.
    only_sheet: str = ""


_ALIGNMENTS = {"superscript": Look.RAISED, "subscript": Look.LOWERED, "baseline": Look.PLAIN}
_FIXED_PITCH = "Courier|Consolas|Menlo|Monaco|Lucida Console| Mono\\b"
_WORD_SIGNS = f"vanish|vertAlign|noBreakHyphen|:sym |Symbol|Wingdings|{_FIXED_PITCH}".encode()
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_OFF = ("0", "false", "off")
_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f\b[^<]*</f>(<v ?/>|<v></v>)?</c>')
_RTF_TOKEN = re.compile(
    rb"((?:[^\\{}]++|\\'..|\\u-?\d+ ?|\\[\\{}~_])++)|\\([a-z]+)(-?\d+)? ?|\\.|[{}]", re.DOTALL
)
_RTF_LOOKS = {
    b"super": Look.RAISED,
    b"sub": Look.LOWERED,
    b"v": Look.HIDDEN,
    b"deleted": Look.HIDDEN,
}


def repaired(body: bytes, form: str) -> Repaired:
    if form == "rtf":
        return Repaired(_rtf(body))
    if form == "doc":
        body, warnings = repaired_doc(body)
        return Repaired(body, warnings=warnings)
    if not body.startswith(b"PK"):
        return Repaired(body)
    try:
        return _Package(body).repaired(form)
    except (
        zipfile.BadZipFile,
        zlib.error,
        etree.XMLSyntaxError,
        NotImplementedError,
        EOFError,
        ValueError,
    ):
        raise DocumentError(f"the {form.upper()} file is broken") from None
    except RuntimeError:
        raise DocumentError(f"the {form.upper()} file is locked with a password") from None


class _Package:
    def __init__(self, body: bytes) -> None:
        self._body = body
        self._archive = zipfile.ZipFile(io.BytesIO(body))
        self._edited: dict[str, bytes] = {}
        # `zipfile` never unpacks more than an entry declares.
        if sum(entry.file_size for entry in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES >> 20
            raise DocumentError(f"the file unpacks to more than the limit of {limit} MiB")

    def repaired(self, form: str) -> Repaired:
        warnings: tuple[str, ...] = ()
        if form == "docx":
            styles = self._word_styles()
            signs = b"|".join([_WORD_SIGNS, *map(_escaped, styles)])
            self._edit(r"word/(document\d*|\w+notes)\.xml", signs, lambda r: _word(r, styles))
            if levels := self._word_levels():
                signs = b"|".join(map(_escaped, levels))
                self._edit(r"word/document\d*\.xml", signs, lambda root: _numbered(root, levels))
        elif form == "xlsx":
            self._edit(r"xl/(sharedStrings|worksheets/\w+)\.xml", b"vertAlign", _cell_runs)
            sheets = self._parts(r"xl/worksheets/\w+\.xml")
            if any(b"</f>" in data and _NO_RESULT.search(data) for _, data in sheets):
                warnings = (UNCOMPUTED,)
        elif form == "pptx":
            self._edit(r"ppt/slides/\w+\.xml", b'baseline="[^0]|show="|hidden="|buAutoNum', _slide)
        elif form == "epub":
            self._edit(r".*\.x?html?", b"<su[bp]", _chapter)
        else:
            common = [_parsed(data) for _, data in self._parts(r"styles\.xml")]
            signs = b'text-position|display=|visibility=|style-name="[^TPc]|hidden|<text:p/>'
            self._edit(r"content\.xml", signs, lambda root: _open_document(root, common))
        title = author = ""
        for _, data in self._parts(r"docProps/core\.xml|meta\.xml|.*\.opf"):
            facts = _parsed(data)
            # Writers leave any title in a template, so only a book's is believed.
            title = facts.findtext(".//{*}title", "") if form == "epub" else ""
            author = facts.findtext(".//{*}creator", "")
        names = [
            sheet.get("name", "")
            for _, data in self._parts(r"xl/workbook\.xml")
            for sheet in _parsed(data).iter("{*}sheet")
            if sheet.get("state", "visible") == "visible"
        ]
        return Repaired(
            self._packed(), title, author, warnings, names[0] if len(names) == 1 else ""
        )

    def _parts(self, pattern: str) -> Iterator[tuple[str, bytes]]:
        for name in self._archive.namelist():
            if re.fullmatch(pattern, name):
                yield name, self._edited.get(name) or self._archive.read(name)

    def _edit(self, pattern: str, signs: bytes, edit: Callable[[Element], None]) -> None:
        for name, data in self._parts(pattern):
            if re.search(signs, data):
                edit(root := _parsed(data))
                self._edited[name] = etree.tostring(root, encoding="utf-8")

    def _packed(self) -> bytes:
        if not self._edited:
            return self._body
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                archive.writestr(name, self._edited.get(name) or self._archive.read(name))
        return out.getvalue()

    def _word_styles(self) -> dict[str, Look]:
        looks, parents = {}, {}
        for _, data in self._parts(r"word/styles\.xml"):
            for style in _parsed(data).iterfind("{*}style"):
                name = _attribute(style, "styleId")
                parents[name] = _attribute(style.find("{*}basedOn"), "val")
                look = _run_look(style.find("{*}rPr"))
                # Some write all their text in such a font.
                if look and not (look is Look.CODE and _attribute(style, "default")):
                    looks[name] = look
        return _inherited(looks, parents)

    def _word_levels(self) -> dict[str, Element]:
        """The numbering of each style that is below the first level of its list."""
        return {
            _attribute(style, "styleId"): numbering
            for _, data in self._parts(r"word/styles\.xml")
            for style in (_parsed(data).iterfind("{*}style") if b"ilvl" in data else ())
            for numbering in style.iterfind("{*}pPr/{*}numPr")
            if _attribute(numbering.find("{*}ilvl"), "val").strip("0")
            and numbering.find("{*}numId") is not None
        }


def _escaped(name: str) -> bytes:
    return re.escape(f'"{name}"'.encode())


def _parsed(data: bytes) -> Element:
    root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, recover=True))
    return etree.Element("empty") if root is None else root


def _attribute(element: Element | None, name: str) -> str:
    """In whichever namespace: each of these formats has two or more."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def _inherited(looks: dict[str, Look], parents: dict[str, str]) -> dict[str, Look]:
    for _ in range(8):
        looks = {name: looks[up] for name, up in parents.items() if up in looks} | looks
    return looks


def _apply(look: Look | None, element: Element) -> None:
    """To every text inside `element`."""
    if look is None or look is Look.PLAIN:
        return
    for each in element.iter("*"):
        each.text = each.text and look.value.format(each.text)
        if each is not element:
            each.tail = each.tail and look.value.format(each.tail)


def _run_look(properties: Element | None) -> Look | None:
    if properties is None:
        return None
    hidden = properties.find("{*}vanish")
    if hidden is not None and _attribute(hidden, "val") not in _OFF:
        return Look.HIDDEN
    look = _ALIGNMENTS.get(_attribute(properties.find("{*}vertAlign"), "val"))
    if look is None and re.search(_FIXED_PITCH, _font_of(properties)):
        return Look.CODE
    return look or (None if hidden is None else Look.PLAIN)


def _font_of(properties: Element | None) -> str:
    return "" if properties is None else _attribute(properties.find("{*}rFonts"), "ascii")


def _word(root: Element, styles: dict[str, Look]) -> None:
    space = str(root.tag).rpartition("}")[0] + "}"
    for hyphen in list(root.iter("{*}noBreakHyphen")):
        hyphen.tag, hyphen.text = f"{space}t", "-"
    for run in list(root.iter(f"{space}r")):
        look = _run_look(properties := run.find("{*}rPr"))
        for part in run.iterchildren("{*}t", "{*}sym"):
            font, code = _attribute(part, "font") or _font_of(properties), _attribute(part, "char")
            if re.fullmatch("[0-9A-Fa-f]{2}|[0-9A-CE-Fa-ce-f][0-9A-Fa-f]{3}", code):
                part.tag, part.text = f"{space}t", chr(max(int(code, 16), 32) % 0xFFFE)
            if part.text and (table := TABLES.get(font.lower())):
                part.text = part.text.translate(table)
        if look is None and styles:
            own = None if properties is None else properties.find("{*}rStyle")
            paragraph = next(run.iterancestors("{*}p"), run).find("{*}pPr/{*}pStyle")
            look = styles.get(_attribute(own, "val")) or styles.get(_attribute(paragraph, "val"))
        for tab in run.iterfind("{*}tab") if look is Look.CODE else ():
            tab.tag, tab.text = f"{space}t", "    "
        if look is Look.HIDDEN:
            run[:] = run.findall("{*}fldChar")
        for text in run.iterfind("{*}t") if look else ():
            _apply(look, text)


def _numbered(root: Element, levels: dict[str, Element]) -> None:
    """anydoc passes over the level that a style gives, and so numbers section 1.1 as 2."""
    for style in root.iterfind(".//{*}p/{*}pPr/{*}pStyle"):
        numbering, properties = levels.get(_attribute(style, "val")), style.getparent()
        if numbering is not None and properties is not None and not properties.findall("{*}numPr"):
            style.addnext(copy.deepcopy(numbering))


def _cell_runs(root: Element) -> None:
    for run in root.iter("{*}r"):
        for text in run.iterfind("{*}t"):
            _apply(_run_look(run.find("{*}rPr")), text)


def _slide(root: Element) -> None:
    for run in root.iter("{*}r"):
        shift = _attribute(run.find("{*}rPr"), "baseline").rstrip("%")
        for text in run.iterfind("{*}t") if shift.strip("0") else ():
            _apply(Look.LOWERED if shift.startswith("-") else Look.RAISED, text)
    for box in root.iter("{*}txBody"):
        _renumber(box)
    hidden = root.xpath("//*[*/*[local-name()='cNvPr'][@hidden='1' or @hidden='true']]")
    for each in root.iterfind("{*}cSld/{*}spTree") if root.get("show") in _OFF else hidden:
        each.clear()


def _renumber(box: Element) -> None:
    """anydoc counts on past a bullet, a plain paragraph or a new start. A slide begins again."""
    # By level: the kind and start of the list that is under way, and its last number.
    lists: dict[int, tuple[str, str, int]] = {}
    counting, numbered, is_miscounted = set[int](), list[tuple[Element, Element, str]](), False
    for paragraph in box.iterfind("{*}p"):
        if (text := next((t for t in paragraph.iter("{*}t") if t.text), None)) is None:
            continue
        level = int(_attribute(paragraph.find("{*}pPr"), "lvl") or 0)
        before = lists.get(level, ("", "", 0))
        lists = {each: state for each, state in lists.items() if each < level}
        if (bullet := paragraph.find("{*}pPr/{*}buAutoNum")) is not None:
            kind, start = bullet.get("type", ""), bullet.get("startAt", "1")
            goes_on = before[:2] == (kind, start)
            lists[level] = kind, start, (number := before[2] + 1 if goes_on else int(start))
            is_miscounted |= level in counting and not goes_on
            counting = {each for each in counting if each < level} | {level}
            numbered.append((bullet, text, f"\ufdd7{_NUMERALS.get(kind[:7], '1')}{number}\ufdd7"))
    for bullet, text, mark in numbered if is_miscounted else ():
        bullet.tag = str(bullet.tag).replace("buAutoNum", "buChar")
        text.text = f"{mark}{text.text}"


def _chapter(root: Element) -> None:
    for tag, look in (("{*}sup", Look.RAISED), ("{*}sub", Look.LOWERED)):
        for each in root.iter(tag):
            _apply(look, each)


def _open_look(style: Element) -> Look | None:
    for properties in style.iterchildren("*"):
        if _attribute(properties, "display") in ("none", "false"):
            return Look.HIDDEN
        if _attribute(properties, "visibility") == "hidden":
            return Look.HIDDEN
        if shift := _attribute(properties, "text-position").partition(" ")[0]:
            if shift == "sub" or shift.startswith("-"):
                return Look.LOWERED
            return Look.RAISED if shift.strip("0%") else Look.PLAIN
    return None


def _open_document(root: Element, common: list[Element]) -> None:
    looks, parents = {}, {}
    for style in (style for part in (*common, root) for style in part.iter("{*}style")):
        name = _attribute(style, "name")
        parents[name] = _attribute(style, "parent-style-name")
        if look := _open_look(style):
            looks[name] = look
    looks = _inherited(looks, parents)
    tags = ("{*}span", "{*}p", "{*}h", "{*}table", "{*}page")
    for each in list(root.iter(*tags)) if looks else ():
        if (look := looks.get(_attribute(each, "style-name"))) is Look.HIDDEN:
            each.clear(keep_tail=True)
        elif next(each.iter("{*}note"), None) is None:
            _apply(look, each)
    for each in list(root.iter("{*}section", "{*}hidden-text")):
        if _attribute(each, "display") == "none" or _attribute(each, "is-hidden") == "true":
            each.clear(keep_tail=True)
    for cell in root.iter("{*}table-cell"):
        # Its number format shows nothing.
        if len(cell) == 1 and not len(cell[0]) and not cell[0].text:
            _blank(cell)
    for table in list(root.iter("{*}table")):
        _without_hidden_cells(table)


def _without_hidden_cells(table: Element) -> None:
    def places(elements: Iterator[Element]) -> Iterator[tuple[int, int, Element]]:
        end = 0
        for each in elements:
            count = _attribute(each, "number-columns-repeated")
            start, end = end, end + (int(count) if count.isdecimal() else 1)
            yield start, end, each

    def is_hidden(element: Element) -> bool:
        return _attribute(element, "visibility") in ("collapse", "filter")

    columns = [(a, b) for a, b, each in places(table.iter("{*}table-column")) if is_hidden(each)]
    for row in list(table.iter("{*}table-row")):
        is_gone = is_hidden(row)
        for start, end, cell in places(row.iterchildren("*")) if is_gone or columns else ():
            if is_gone or any(a <= start and end <= b for a, b in columns):
                _blank(cell)


def _blank(cell: Element) -> None:
    spans = {key: value for key, value in cell.items() if "}number-" in key}
    cell.clear()
    cell.attrib.update(spans)


def _rtf(body: bytes) -> bytes:
    looks = [Look.PLAIN]

    def rewritten(token: re.Match[bytes]) -> bytes:
        whole, (text, word, number) = token[0], token.groups()
        if whole == b"{":
            looks.append(looks[-1])
        elif whole == b"}" and len(looks) > 1:
            looks.pop()
        elif word in _RTF_LOOKS and number != b"0":
            looks[-1] = Look.HIDDEN if looks[-1] is Look.HIDDEN else _RTF_LOOKS[word]
        elif (
            word in _RTF_LOOKS
            or word == b"plain"
            or (word == b"nosupersub" and looks[-1] is not Look.HIDDEN)
        ):
            looks[-1] = Look.PLAIN
        elif text and looks[-1] is Look.HIDDEN:
            return b"{}"
        elif text and looks[-1] is not Look.PLAIN and text.strip():
            before, after = (ord(looks[-1].value[at]) - 0x10000 for at in (0, -1))
            return rb"{\uc0\u%d }%s{\uc0\u%d }" % (before, text, after)
        return whole

    return (
        _RTF_TOKEN.sub(rewritten, body) if re.search(rb"\\(super|sub|v|deleted)\b", body) else body
    )
