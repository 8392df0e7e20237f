"""Cookies in the Netscape format that curl, wget and Python's `http.cookiejar` read."""

from collections.abc import Iterable

from .. import Cookie


def netscape_cookies(cookies: Iterable[Cookie]) -> bytes:
    """The file's content. A session cookie has the expiry 0."""
    lines = ["# Netscape HTTP Cookie File"]
    for cookie in cookies:
        fields = (
            f"#HttpOnly_{cookie.domain}" if cookie.http_only else cookie.domain,
            _flag(cookie.domain.startswith(".")),
            cookie.path,
            _flag(cookie.secure),
            str(max(int(cookie.expires), 0)),
            cookie.name,
            cookie.value,
        )
        lines.append("\t".join(fields))
    return "".join(f"{line}\n" for line in lines).encode()


def _flag(value: bool) -> str:
    return "TRUE" if value else "FALSE"
