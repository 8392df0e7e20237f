"""The bodies and queries of the requests that a caller makes or changes."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import anyio
import msgspec

from ..._wire.arguments.hooks import MAX_BODY_BYTES
from ..._wire.codec import encode
from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.input.files import FilePayload
from ..base.saving import PathLike, absolute

UNSET: Any = msgspec.UNSET
Fields = Mapping[str, object] | Iterable[tuple[str, object]]
"""Form fields or query parameters: a dictionary, or name and value pairs."""

# As a browser writes a name between quotes.
_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


def encode_body(
    body: str | bytes | None, json: object, form: Fields | None = None
) -> tuple[bytes | None, str | None]:
    """The bytes, and the content type if the way of giving them implies one."""
    if (body is not None) + (json is not UNSET) + (form is not None) > 1:
        raise InvalidArgsError("give the body in one way only")
    kind = None
    if json is not UNSET:
        body, kind = encode(json), "application/json"
    elif form is not None:
        body, kind = encode_fields(form), "application/x-www-form-urlencoded"
    if not isinstance(body, str | bytes | None):
        raise InvalidArgsError(f"body is text or bytes; for a {type(body).__name__}, use json=")
    data = body.encode(errors="replace") if isinstance(body, str) else body
    _check_size(len(data or b""))
    return data, kind


def encode_fields(fields: Fields) -> str:
    pairs = list(_pairs(fields))
    for name, value in pairs:
        if isinstance(value, FilePayload | os.PathLike):
            raise InvalidArgsError(f"the field {name!r} is a file, which needs multipart=")
    return urlencode(pairs, doseq=True)


async def encode_multipart(fields: Fields) -> tuple[bytes, str]:
    """The body and its content type. A `Path` or a `FilePayload` is sent as a file."""
    boundary, parts, size = os.urandom(16).hex(), list[bytes](), 0
    for name, given in _pairs(fields):
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(_ESCAPES)}"'
        value = given
        if isinstance(given, os.PathLike):
            value = FilePayload(Path(given).name, await read_file(given))
        if isinstance(value, FilePayload):
            head += f'; filename="{value.name.translate(_ESCAPES)}"'
            head += f"\r\nContent-Type: {value.content_type.translate(_ESCAPES)}"
            value = value.data
        data = value if isinstance(value, bytes) else str(value).encode(errors="replace")
        parts += [f"{head}\r\n\r\n".encode(errors="replace"), data, b"\r\n"]
        _check_size(size := size + len(data))
    body = b"".join([*parts, f"--{boundary}--\r\n".encode()])
    return body, f"multipart/form-data; boundary={boundary}"


async def read_file(path: PathLike) -> bytes:
    file = anyio.Path(absolute(path))
    try:
        _check_size((await file.stat()).st_size)
        return await file.read_bytes()
    except OSError as error:
        raise IOFailedError(f"cannot read {path}: {error.strerror}") from None


def _pairs(fields: Fields) -> Iterator[tuple[str, object]]:
    """A list of values is the same name several times."""
    try:
        pairs = list(fields.items() if isinstance(fields, Mapping) else ((k, v) for k, v in fields))
    except (TypeError, ValueError):
        raise InvalidArgsError(
            "give fields as a dictionary, or as pairs of name and value"
        ) from None
    for name, value in pairs:
        for each in value if isinstance(value, list | tuple) else [value]:
            yield str(name), each


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise InvalidArgsError(f"a body may have {MAX_BODY_BYTES:,} bytes, not {size:,}")
