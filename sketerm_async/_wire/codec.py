"""JSON in and out, and the cutting of a byte stream into messages."""

import re
from typing import Any, TypeVar

import msgspec

from .collection import no_collection
from .errors import InvalidArgsError, ProtocolMismatchError

T = TypeVar("T")

# The engine's exit status when it could not store a profile: EX_IOERR of sysexits.h.
UNSAVED_STATUS = 74
MAX_MESSAGE_BYTES = 256 * 1024 * 1024

# An escaped backslash and a whole pair are matched first, so that only a lone half is left over.
_SURROGATE = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
_LARGE = 1 << 18
_ANY = msgspec.json.Decoder()
_ENCODER = msgspec.json.Encoder()


def decode(data: bytes | str, decoder: msgspec.json.Decoder[Any] = _ANY) -> Any:
    """Parse JSON. Half a character, which pages do produce, becomes U+FFFD.

    Raises `msgspec.DecodeError` for anything else that is wrong.
    """
    try:
        if len(data) < _LARGE:
            return decoder.decode(data)
        with no_collection():
            return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        text = data if isinstance(data, str) else data.decode(errors="replace")
        return decoder.decode(_SURROGATE.sub(lambda m: m[1] or rb"\ufffd", text.encode()))


def encode(value: object) -> bytes:
    """`value` as JSON. Raises `InvalidArgsError` if it has no JSON form."""
    try:
        return _ENCODER.encode(value)
    except UnicodeEncodeError:
        raise InvalidArgsError("a string holds a lone surrogate, which is not text") from None
    except (TypeError, RecursionError) as error:
        raise InvalidArgsError(f"a value cannot be sent as JSON: {error}") from None


def to_facts(struct: msgspec.Struct) -> dict[str, Any]:
    """`struct` as it would come off the wire."""
    facts: dict[str, Any] = msgspec.to_builtins(struct)
    return facts


def parse(facts: object, shape: type[T]) -> T:
    """A server's facts as `shape`. A wrong type or an unknown enum token is a mismatch."""
    try:
        return msgspec.convert(facts, shape)
    except msgspec.ValidationError as error:
        name = getattr(shape, "__name__", shape)
        raise ProtocolMismatchError(f"the server sent a bad {name}: {error}") from None


def given(**values: Any) -> dict[str, Any]:
    """The values that are not None."""
    return {name: value for name, value in values.items() if value is not None}


class Splitter:
    """Cuts bytes into messages at a separator, in time proportional to their size."""

    def __init__(self, separator: bytes = b"\n", limit: int = MAX_MESSAGE_BYTES) -> None:
        self._separator = separator
        self._limit = limit
        self._parts: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> list[bytes]:
        """The messages that `data` completes. Raises `ProtocolMismatchError` past the limit."""
        *messages, rest = data.split(self._separator)
        if self._size + len(messages[0] if messages else rest) > self._limit:
            raise ProtocolMismatchError(f"a message is over the limit of {self._limit:,} bytes")
        if messages and self._parts:
            self._parts.append(messages[0])
            messages[0] = self.flush()
        if rest:
            self._parts.append(rest)
            self._size += len(rest)
        return messages

    def flush(self) -> bytes:
        """What came after the last separator."""
        rest = b"".join(self._parts)
        self._parts.clear()
        self._size = 0
        return rest
