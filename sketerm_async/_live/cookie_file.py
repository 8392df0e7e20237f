"""Cookies in the Netscape format that curl, wget and Python's `http.cookiejar` read.

Only what all three read alike is written. wget takes a line marked `#HttpOnly_` for a comment, and
no spelling of a session cookie is loaded by them all.
"""

import time
from collections.abc import Iterable

from .. import Cookie

# The longest life that Chromium gives any cookie.
_SESSION_SECONDS = 400 * 24 * 3600


def netscape_cookies(cookies: Iterable[Cookie]) -> bytes:
    """The file's content. HttpOnly is not marked, and a session cookie gets a far expiry."""
    lines = ["# Netscape HTTP Cookie File"]
    session_end = time.time() + _SESSION_SECONDS
    for cookie in cookies:
        fields = (
            cookie.domain,
            _flag(cookie.domain.startswith(".")),
            cookie.path,
            _flag(cookie.secure),
            str(int(cookie.expires if cookie.expires > 0 else session_end)),
            cookie.name,
            cookie.value,
        )
        lines.append("\t".join(fields))
    return "".join(f"{line}\n" for line in lines).encode()


def _flag(value: bool) -> str:
    return "TRUE" if value else "FALSE"
