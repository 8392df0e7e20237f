"""Reading the head of an HTTP/1 response as Chromium does. No I/O.

Real servers send heads that every HTTP library refuses, such as one with a line that has no colon.
So the head is read here, and h11 is given a sound one that only says how the body is framed.
"""

import re
from typing import NamedTuple

MAX_HEAD_BYTES = 256 << 10
INVALID = "net::ERR_INVALID_HTTP_RESPONSE"

# Up to four stray bytes may come first.
_START = re.compile(rb".{0,4}?(?=http)", re.IGNORECASE | re.DOTALL)
_END = re.compile(rb"\n\r?\n")
_STATUS = re.compile(r"(?:http/(\d)[^. ]*\.(\d))?[^ ]* *(\d*) *(.*)", re.IGNORECASE | re.ASCII)
_LINE_BREAKS = re.compile(r"[\r\n]+")
_FIELD = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.ASCII)
_SPACE = " \t"


class HttpError(Exception):
    """A request got no whole response. `error` is in Chromium's words."""

    def __init__(self, error: str) -> None:
        super().__init__(error)
        self.error = error


class Head(NamedTuple):
    """Its text is the bytes as Latin-1, so none is lost."""

    version: tuple[int, int]
    status: int
    reason: str
    fields: tuple[tuple[str, str], ...]

    def values(self, name: str) -> list[str]:
        """Of each field with this lower-case name."""
        return [value for key, value in self.fields if key.lower() == name]

    def items(self, name: str) -> list[str]:
        """The items of a field that is a list, in lower case."""
        return [
            each.strip(_SPACE) for text in self.values(name) for each in text.lower().split(",")
        ]

    @property
    def is_chunked(self) -> bool:
        return self.version >= (1, 1) and "chunked" in self.items("transfer-encoding")

    @property
    def length(self) -> int | None:
        """The body's, if the head gives one that can be believed."""
        text = "" if self.is_chunked else next(iter(self.items("content-length")), "")
        return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None

    @property
    def keeps_alive(self) -> bool:
        wishes = (each for each in self.items("connection") if each in ("close", "keep-alive"))
        return next(wishes, "keep-alive" if self.version >= (1, 1) else "close") != "close"

    def framing(self) -> bytes:
        """A head by which h11 reads this one's body."""
        lines = [f"HTTP/1.1 {self.status if self.status in (204, 304) else 200} OK"]
        if self.status == 205 or self.length is not None:
            lines.append(f"Content-Length: {0 if self.status == 205 else self.length}")
        elif self.is_chunked:
            lines.append("Transfer-Encoding: chunked")
        return "\r\n".join([*lines, "", ""]).encode()


def split_head(data: bytes, *, is_all: bool = False) -> tuple[Head, bytes] | None:
    """The head at the start of `data` and what follows it, or None if more is needed.

    With `is_all` no more will come. Raises `HttpError`.
    """
    if not (start := _START.match(data)):
        if len(data) < 8 and not is_all:
            return None
        raise HttpError(INVALID)
    if end := _END.search(data, start.end(), MAX_HEAD_BYTES):
        return _parse(data[start.end() : end.start()]), data[end.end() :]
    if len(data) >= MAX_HEAD_BYTES:
        raise HttpError("net::ERR_RESPONSE_HEADERS_TOO_BIG")
    return (_parse(data[start.end() :]), b"") if is_all else None


def _parse(data: bytes) -> Head:
    if b"\0" in data:
        raise HttpError(INVALID)
    first, *lines = _LINE_BREAKS.split(data.decode("latin-1"))
    joined: list[str] = []
    for line in filter(None, lines):
        if line[0] in _SPACE and joined and ":" in joined[-1] and joined[-1][0] not in " \t:":
            joined[-1] += " " + line.lstrip(_SPACE)
        else:
            joined.append(line)
    found = (_FIELD.fullmatch(line) for line in joined)
    status = _STATUS.match(first)
    assert status is not None
    head = Head(
        version=(int(status[1]), int(status[2])) if status[1] else (1, 0),
        status=int(status[3][:9] or 200),
        reason=status[4].rstrip() if status[3] else "",
        fields=tuple((each[1], each[2].strip(_SPACE)) for each in found if each),
    )
    # Differing copies of these are a sign that two responses have been spliced.
    for name, copies in {
        "CONTENT_LENGTH": [] if head.is_chunked else head.items("content-length"),
        "CONTENT_DISPOSITION": head.values("content-disposition"),
        "LOCATION": head.values("location"),
    }.items():
        if len(set(copies)) > 1:
            raise HttpError(f"net::ERR_RESPONSE_HEADERS_MULTIPLE_{name}")
    return head
