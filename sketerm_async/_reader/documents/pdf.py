"""A PDF, from the blocks into which liteparse lays out its pages.

OCR is off, so no model is loaded and nothing reaches the network. liteparse would hand any file
but a PDF to LibreOffice, so it gets only bytes that begin as one does.
"""

import re
from collections import Counter

import liteparse
import pdf_inspector
from liteparse.types import ParsedPage

from .converted import PAGE_NUMBER, Converted, DocumentError
from .pdf_margins import running_items
from .pdf_pages import PageWriter
from .pdf_text import hyphenated_words

MAX_PAGES = 10_000
SCANNED_PAGES = "some pages of the PDF are scanned images, and their text is left out"
UNKNOWN_CHARACTERS = "the PDF does not say what some of its characters are"
MISSING_FONT = "the PDF names a CJK font that is not installed, so text in it may be left out"

# More than a page number or a scanner's stamp.
_BODY_CHARS = 60
_NO_TITLE = re.compile(
    r"untitled\b.*|\(?(anonymous|unspecified|unknown|none)\)?|about:blank|document ?\d*"
    r"|microsoft \w+ - .*|\S*\.\w{2,4}|(\d+\.){3}\d+\S*",
    re.IGNORECASE,
)
# These two Arabic letters end a word, and never begin one.
_BACKWARDS = re.compile(r"(?<!\w)[\u0629\u0649]\w")
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_CJK_ENCODING = re.compile(rb"/Encoding ?/(GB|Uni(GB|CNS|JIS|KS)|9\d?\w+-RKSJ|KSC|ETen|B5|EUC)")


def from_pdf(body: bytes) -> Converted:
    pages = _pages(body)
    scanned = _has_scans(body, [page.page_num for page in pages if not _has_body(page)])
    if scanned and not any(map(_has_body, pages)):
        raise DocumentError("the PDF is scanned: its pages are images, with no text to read")
    hyphenated = hyphenated_words(" ".join(t.text for page in pages for t in page.text_items))
    written = {
        page.page_num: PageWriter(page, running, hyphenated).html()
        for page, running in zip(pages, running_items(pages), strict=True)
    }
    written |= _arabic_pages(body, written)
    html = "".join(f"<div {PAGE_NUMBER}={n}>{each}</div>" for n, each in written.items())
    found = {
        SCANNED_PAGES: scanned,
        UNKNOWN_CHARACTERS: "\ufffd" in html,
        MISSING_FONT: bool(not _CJK.search(html) and _CJK_ENCODING.search(body)),
    }
    return Converted(html, *_title_and_author(body), tuple(each for each in found if found[each]))


def _pages(body: bytes, turns: list[tuple[int, int]] | None = None) -> list[ParsedPage]:
    parser = liteparse.LiteParse(
        ocr_enabled=False,
        quiet=True,
        max_pages=MAX_PAGES,
        keep_headers_footers=True,
        preserve_very_small_text=True,
        extract_blocks=True,
        extract_form_fields=True,
        extract_vector_graphics=True,
        emit_word_boxes=True,
        page_orientation_corrections=turns,
    )
    try:
        result = parser.parse(body)
    except liteparse.ParseError as error:
        if "password" in str(error):
            raise DocumentError("the PDF is locked with a password") from None
        raise DocumentError("the PDF is broken") from None
    if result.total_pages > MAX_PAGES:
        raise DocumentError(f"the PDF has more than the limit of {MAX_PAGES:,} pages")
    sideways = [(page.page_num, turn) for page in result.pages if (turn := _turn_of(page))]
    return _pages(body, sideways) if sideways and not turns else result.pages


def _turn_of(page: ParsedPage) -> int:
    turns = Counter(round(item.rotation) % 360 for item in page.text_items)
    turn, count = turns.most_common(1)[0] if turns else (0, 0)
    return turn if turn % 90 == 0 and count > 0.7 * turns.total() else 0


def _has_body(page: ParsedPage) -> bool:
    return sum(len(item.text) for item in page.text_items) > _BODY_CHARS


def _has_scans(body: bytes, bare_pages: list[int]) -> bool:
    if not bare_pages:
        return False
    wanted = ",".join(map(str, bare_pages))
    parser = liteparse.LiteParse(
        ocr_enabled=False, quiet=True, max_pages=MAX_PAGES, target_pages=wanted
    )
    return any(
        page.full_page_image or page.image_coverage > (0.5 if page.text_length else 0)
        for page in parser.is_complex(body)
    )


def _title_and_author(body: bytes) -> tuple[str, str]:
    try:
        facts = pdf_inspector.detect_pdf_bytes(body)
    except ValueError:
        return "", ""
    title, author = ((each or "").strip() for each in (facts.title, facts.author))
    return "" if _NO_TITLE.fullmatch(title) else title, "" if _NO_TITLE.fullmatch(
        author
    ) else author


def _arabic_pages(body: bytes, written: dict[int, str]) -> dict[int, str]:
    """PDFium turns words round in Arabic that a browser printed. pdf-inspector does not."""
    faults = {n: count for n, html in written.items() if (count := len(_BACKWARDS.findall(html)))}
    if not faults:
        return {}
    from markdown_it import MarkdownIt

    try:
        pages = pdf_inspector.extract_pages_markdown_bytes(body, [n - 1 for n in faults]).pages
    except ValueError:
        return {}
    render = MarkdownIt("zero").enable(["heading", "list", "table", "emphasis", "escape"]).render
    return {
        page.page + 1: render(page.markdown)
        for page in pages
        if page.markdown and 2 * len(_BACKWARDS.findall(page.markdown)) < faults[page.page + 1]
    }
