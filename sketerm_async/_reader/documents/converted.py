"""What each kind of document is turned into, on its way to the reader."""

from html import escape
from typing import NamedTuple

# The attribute of the element that holds one page of a PDF.
PAGE_NUMBER = "data-page"


class DocumentError(Exception):
    """The file cannot be read. The message says why, to the user."""


class Converted(NamedTuple):
    html: str
    title: str = ""
    author: str = ""
    warnings: tuple[str, ...] = ()


def formula_html(tex: str, *, is_block: bool = False) -> str:
    annotation = f"<annotation encoding=application/x-tex>{escape(tex)}</annotation>"
    return f"<math{' display=block' * is_block}><semantics>{annotation}</semantics></math>"
