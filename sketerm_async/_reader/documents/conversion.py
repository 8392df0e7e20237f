"""A document as HTML. Each library is imported when its kind first comes."""

from ..._wire.charsets import decode
from ..._wire.extras import require_extra
from ..article import Article
from .converted import Converted, DocumentError
from .kinds import Kind

# PDF readers accept this much before a file's signature.
_PDF_LEAD = 1024


def require_libraries(kind: Kind) -> None:
    """Raises `UnavailableError`, with the command that installs what reads `kind`."""
    if kind not in (Kind.CSV, Kind.TEXT):
        require_extra("documents", f"reading {kind.name} files")


def text_of(body: bytes, charset: str | None) -> str:
    """Raises `DocumentError` where a guess would be needed, as a wrong one garbles every name."""
    try:
        return decode(body, charset, "strict")
    except UnicodeError:
        if charset:
            raise DocumentError(f"the file is not in {charset}, its stated encoding") from None
        raise DocumentError(
            "the file is not UTF-8 and does not name its encoding: save it as UTF-8, "
            "or read a local copy with an encoding such as windows-1252 or shift_jis"
        ) from None


def text_article(url: str, text: str) -> Article:
    """A text is its own Markdown, whichever system ended its lines."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Article(url=url, title="", markdown=text, text=text)


def convert(kind: Kind, body: bytes, charset: str | None) -> Converted:
    """Raises `DocumentError`. What the bytes are counts for more than `kind`."""
    require_libraries(kind)
    if kind is Kind.CSV:
        from .tables import from_csv

        return from_csv(text_of(body, charset))
    start = body.find(b"%PDF-", 0, _PDF_LEAD if kind is Kind.PDF else 5)
    if start >= 0:
        from .pdf import from_pdf

        return from_pdf(body[start:])
    from .office import from_office

    return from_office(body, kind)
