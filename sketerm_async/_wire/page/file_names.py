"""File names chosen by a web server or a page, made safe to create."""

import re
import unicodedata
from urllib.parse import unquote

from ..._platform import filesystem
from ..urls import split_url

# Leaves room under the usual limit of 255 for " (2)".
MAX_NAME_BYTES = 200
_MAX_SUFFIX = 16
_RESERVED = re.compile(r'[/\\:*?"<>|]')


def safe_name(name: str) -> str:
    """One path segment that is not hidden, is not an option, and shows as what it is."""
    # Category C has the controls, and the marks that reverse text and so disguise a suffix.
    shown = "".join("_" if unicodedata.category(c) in ("Cc", "Cf", "Cs") else c for c in name)
    name = _RESERVED.sub("_", " ".join(shown.split())).lstrip(". -~").rstrip(". ")
    if len(name.encode()) > MAX_NAME_BYTES:
        suffix = name[name.rfind(".") :] if "." in name[-_MAX_SUFFIX:] else ""
        room = MAX_NAME_BYTES - len(suffix.encode())
        name = name.encode()[:room].decode(errors="ignore").rstrip(". ") + suffix
    return filesystem.usable_name(name or "download")


def name_from_url(url: str) -> str:
    """The last segment of the URL's path, decoded and made safe."""
    parts = split_url(url)
    return safe_name(unquote(parts.path.rpartition("/")[2]) if parts.host else "")
