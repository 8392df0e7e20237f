"""How a block's string carries its inline structure.

Marks are lone surrogates, which no decoded page can hold, so page text can never pass for one.
A link is `LINK text TARGET url END`, and an image `IMAGE alt TARGET url END`.
"""

import re

BOLD, BOLD_END = "\ud800", "\ud801"
ITALIC, ITALIC_END = "\ud802", "\ud803"
STRUCK, STRUCK_END = "\ud804", "\ud805"
SUP, SUP_END = "\ud806", "\ud807"
SUB, SUB_END = "\ud808", "\ud809"
CODE, CODE_END = "\ud80a", "\ud80b"
MATH, MATH_END = "\ud80c", "\ud80d"
LINK, IMAGE, TARGET, END = "\ud80e", "\ud80f", "\ud810", "\ud811"
BREAK = "\ud812"
# A space if words would touch here, and one if digits would.
GAP, DIGIT_GAP = "\ud813", "\ud814"

ANY = "[\ud800-\ud814]"
URL = f"{TARGET}[^{END}]*{END}"

LINKS = re.compile(
    f"{LINK}((?:[^{TARGET}{IMAGE}]+|{IMAGE}[^{END}]*{END})*+){TARGET}([^{END}]*){END}"
)
IMAGES = re.compile(f"{IMAGE}([^{TARGET}]*){TARGET}([^{END}]*){END}")
has_marks = re.compile(ANY).search

_PICTURES, _URLS = re.compile(f"{IMAGE}[^{END}]*{END}"), re.compile(URL)
_OPENINGS = re.compile(f"[{BOLD}{ITALIC}{STRUCK}{SUP}{SUB}{CODE}{MATH}{LINK}{IMAGE}]")
_CLOSINGS = re.compile(
    f"[{BOLD_END}{ITALIC_END}{STRUCK_END}{SUP_END}{SUB_END}{CODE_END}{MATH_END}{END}]"
)


def words(marked: str) -> str:
    """Only the words, for judging a block."""
    if marked.isascii():
        return marked
    text = without_targets(marked)
    if BREAK in text or GAP in text or DIGIT_GAP in text:
        text = text.replace(BREAK, " ").replace(GAP, " ").replace(DIGIT_GAP, " ")
    text = unmarked(text)
    return text if text == marked else text.strip()


def without_targets(marked: str) -> str:
    """Less its pictures and the URLs of its links."""
    if IMAGE in marked:
        marked = _PICTURES.sub("", marked)
    return _URLS.sub("", marked) if TARGET in marked else marked


def unmarked(marked: str) -> str:
    """UTF-8 has no place for a mark, and to encode is quicker than to search."""
    return marked.encode(errors="ignore").decode()


def is_balanced(marked: str) -> bool:
    return len(_OPENINGS.findall(marked)) == len(_CLOSINGS.findall(marked))
