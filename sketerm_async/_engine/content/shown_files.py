"""Reading a tab that shows a file, where Chromium's viewer of it would pass for a page."""

import contextlib

from ..._reader.documents.kinds import Kind, describe
from ..._wire.errors import NavigationError
from ..._wire.page.navigation import without_credentials
from ..core.tab import Tab

_WINDOWS_1252 = str.maketrans(
    {bytes([n]).decode("cp1252", "ignore") or chr(n): chr(n) for n in range(0x80, 0xA0)}
)


async def text_shown(tab: Tab) -> str | None:
    """The text file that the tab shows, or None for a page. Raises for any other file."""
    request = tab.loads.shown.request
    content_type = (request.mime_type if request else "") or "text/html"
    if content_type in ("text/html", "image/svg+xml"):
        return None
    kind = describe(tab.url, {"content-type": content_type}).kind(documents=False)
    if kind is Kind.OTHER and content_type.startswith(
        ("image/", "audio/", "video/", "application/pdf")
    ):
        raise NavigationError(
            f"there is nothing to read: {without_credentials(tab.url)} is a file ({content_type})",
            details={"outcome": "download", "status": tab.loads.shown.navigation().status},
        )
    if kind is not Kind.TEXT:
        return None
    shown: tuple[str | None, str] = await tab.main.call("shownFile")
    text, encoding = shown
    declared = tab.loads.shown.navigation().header("content-type") or ""
    if text and encoding == "windows-1252" and "charset" not in declared.lower():
        # Chromium's guess for UTF-8, and one that can be undone.
        with contextlib.suppress(UnicodeError):
            return text.translate(_WINDOWS_1252).encode("latin-1").decode()
    return text
