"""Answering requests from a HAR file: ours, Playwright's, or one saved from DevTools."""

import base64
import binascii
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from posixpath import basename, dirname, join
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from ...._platform import filesystem
from ...._wire.arguments.hooks import Incoming
from ...._wire.arguments.requests import Outgoing
from ...._wire.codec import decode
from ...._wire.errors import FailedError, InvalidArgsError, IOFailedError
from ...._wire.secrets.redaction import REDACTED, Redactor, redact_url
from ...._wire.urls import join_url

MAX_HAR_BYTES = 1 << 30
_MAX_REDIRECTS = 20
_CHARSET = re.compile(r";\s*charset=[^;]*", re.IGNORECASE)
_BOUNDARY = re.compile(r"-{2,}WebKitFormBoundary\w+")


class _Header(msgspec.Struct):
    name: str
    value: str


class _Param(msgspec.Struct):
    name: str
    value: str = ""


class _Content(msgspec.Struct, rename="camel"):
    mime_type: str | None = None
    size: int | None = None
    text: str | None = None
    encoding: str | None = None
    posted_encoding: str | None = msgspec.field(default=None, name="_encoding")
    # Playwright keeps a body beside the file, or in the same zip.
    file: str | None = msgspec.field(default=None, name="_file")
    # A form that was posted may be listed in place of a text.
    params: tuple[_Param, ...] = ()


class _Request(msgspec.Struct, rename="camel"):
    method: str
    url: str
    headers: tuple[_Header, ...] = ()
    post_data: _Content | None = None


class _Response(msgspec.Struct, rename="camel"):
    status: int
    status_text: str | None = None
    headers: tuple[_Header, ...] = ()
    content: _Content = msgspec.field(default_factory=_Content)


class _Entry(msgspec.Struct):
    request: _Request
    response: _Response


class _Log(msgspec.Struct):
    entries: list[_Entry]


class _Har(msgspec.Struct):
    log: _Log


class _Recorded(NamedTuple):
    posted: str
    headers: frozenset[tuple[str, str]]
    response: Incoming


class HarReplay:
    """Requests that are alike get their recorded answers in turn, and then the last one again.

    Where the recorded requests differ in their headers, those that fit best are the ones alike.
    Both sides are compared with their credentials taken out, as a recording may have had them.
    """

    def __init__(self, path: Path) -> None:
        self._recorded: dict[tuple[str, str], list[_Recorded]] = {}
        self._asked: Counter[tuple[int, ...]] = Counter()
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    self._check_size(sum(each.file_size for each in archive.infolist()))
                    har = _har_in(archive)
                    self._load(archive.read(har), lambda n: archive.read(join(dirname(har), n)))
            else:
                self._check_size(path.stat().st_size)
                self._load(path.read_bytes(), lambda name: _beside(path, name).read_bytes())
        except OSError as error:
            where = error.filename or path
            raise IOFailedError(f"cannot read {where}: {error.strerror}") from None
        except (ValueError, KeyError, binascii.Error, zipfile.BadZipFile, RecursionError) as error:
            raise InvalidArgsError(f"{path} is not a HAR file that can be used: {error}") from None
        self._redacted = [key for key in self._recorded if REDACTED in key[1]]

    def answer(self, request: Outgoing) -> Incoming | None:
        key = _key(request.method or "GET", request.url or "")
        sent = {name.lower(): value for name, value in request.headers or ()}
        posted = _comparable(request.body or b"", sent.get("content-type", ""))
        fitting = (each for each in self._redacted if _fits(" ".join(each), " ".join(key)))
        alike = self._recorded.get(key) or self._recorded.get(next(fitting, key), [])
        # A file's content is in neither the recording nor the request.
        found = [each for each in alike if each.posted == posted or request.body is None]
        found = found or [each for each in alike if _fits(each.posted, posted)]
        if not found:
            return None
        scores = [len(each.headers & sent.items()) for each in found]
        best = max(scores)
        found = [each for each, score in zip(found, scores, strict=True) if score == best]
        self._asked[group := (id(found[0]), len(found))] += 1
        return found[min(self._asked[group], len(found)) - 1].response

    def final_answer(self, request: Outgoing, max_redirects: int | None = None) -> Incoming:
        """The answer at the end of any redirects. With a limit of 0, the first answer."""
        for _ in range(1 + (_MAX_REDIRECTS if max_redirects is None else max_redirects)):
            if (response := self.answer(request)) is None:
                raise FailedError("the HAR file has no answer to the request")
            target = next((v for name, v in response.headers if name.lower() == "location"), None)
            if target is None or response.status // 100 != 3 or max_redirects == 0:
                return response
            url = join_url(request.url or "", target)
            is_kept = response.status in (307, 308)
            request = msgspec.structs.replace(request, url=url) if is_kept else Outgoing(url=url)
        raise FailedError("the request was redirected too many times")

    def _check_size(self, size: int) -> None:
        if size > MAX_HAR_BYTES:
            raise ValueError(f"it is over the limit of {MAX_HAR_BYTES:,} bytes")

    def _load(self, data: bytes, attached: Callable[[str], bytes]) -> None:
        def body(content: _Content) -> bytes:
            if content.file:
                return attached(content.file)
            text = content.text or urlencode([(p.name, p.value) for p in content.params], safe="*")
            is_base64 = (content.encoding or content.posted_encoding or "").lower() == "base64"
            return base64.b64decode(text) if is_base64 else text.encode()

        har = msgspec.convert(decode(data.decode("utf-8-sig")), _Har, strict=False)
        for entry in har.log.entries:
            request, response, content = entry.request, entry.response, entry.response.content
            has_body = bool(content.text or content.file)
            # It failed, or its body was not kept. An empty answer would pass for the real one.
            had_body = (content.size or 0) > 0 and response.status // 100 == 2
            is_lost = response.status == 304 or had_body
            if response.status < 200 or (is_lost and not has_body):
                continue
            headers = [(h.name, h.value) for h in response.headers if not h.name.startswith(":")]
            kind = next((v for name, v in headers if name.lower() == "content-type"), None)
            kind = kind or content.mime_type or ""
            if content.text and not content.encoding and not content.text.isascii():
                # The file has the text, and no longer the bytes that the header spoke of.
                kind = f"{_CHARSET.sub('', kind)}; charset=utf-8"
            headers = [pair for pair in headers if pair[0].lower() != "content-type"]
            answer = Incoming(
                # There is no cache for a 304 to refer to.
                status=200 if response.status == 304 else response.status,
                status_text="" if response.status == 304 else response.status_text or "",
                url=request.url,
                headers=(*_one_line_each(headers), *([("content-type", kind)] if kind else ())),
                body=body(content),
            )
            posted = request.post_data or _Content()
            sent = frozenset((each.name.lower(), each.value) for each in request.headers)
            recorded = _Recorded(_comparable(body(posted), posted.mime_type or ""), sent, answer)
            self._recorded.setdefault(_key(request.method, request.url), []).append(recorded)


def _har_in(archive: zipfile.ZipFile) -> str:
    for name in archive.namelist():
        # macOS puts a hidden file of the same ending beside each real one.
        if name.lower().endswith(".har") and not basename(name).startswith("._"):
            return name
    raise ValueError("the zip holds no .har file")


def _one_line_each(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, line) for name, value in headers for line in value.split("\n")]


def _key(method: str, url: str) -> tuple[str, str]:
    return method.upper(), redact_url(url.partition("#")[0])


def _fits(recorded: str, sent: str) -> bool:
    """Whether they are the same, but for secrets that the recording knew by their value."""
    # The mask of a number in JSON has quotes that the number had not.
    first, *others = recorded.replace(f'"{REDACTED}"', REDACTED).split(REDACTED)
    if not (others and sent.startswith(first)):
        return False
    place = len(first)
    for part in others[:-1]:
        if (place := sent.find(part, place)) < 0:
            return False
        place += len(part)
    return sent[place:].endswith(others[-1])


def _comparable(body: bytes, content_type: str) -> str:
    return _BOUNDARY.sub("", Redactor().data(body, content_type).decode(errors="replace"))


def _beside(har: Path, name: str) -> Path:
    outside = ValueError(f"it names a file outside its folder, {name!r}")
    if not filesystem.is_plain_path(name):
        raise outside
    path = (har.parent / name).resolve()
    if not path.is_relative_to(har.parent.resolve()):
        raise outside
    return path
