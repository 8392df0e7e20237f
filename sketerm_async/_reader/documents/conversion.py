"""A PDF, DOCX, XLSX or CSV file as HTML. Each library is imported when its kind first comes."""

import warnings

from .converted import Converted, DocumentError
from .kinds import Kind
from .text import decode_text


def convert(kind: Kind, body: bytes, charset: str | None) -> Converted:
    """Raises `DocumentError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _convert(kind, body, charset)
    except (DocumentError, ImportError):
        raise
    except Exception as error:  # The libraries raise whatever a damaged file leads them to.
        cause = type(error).__name__
        raise DocumentError(
            f"the {kind.name} file is broken, or of another kind ({cause})"
        ) from error


def _convert(kind: Kind, body: bytes, charset: str | None) -> Converted:
    if kind is Kind.PDF:
        from .pdf import from_pdf

        return from_pdf(body)
    from .office import from_docx, from_xlsx
    from .tables import from_csv

    if kind is Kind.CSV:
        return from_csv(decode_text(body, charset))
    return from_docx(body) if kind is Kind.DOCX else from_xlsx(body)
