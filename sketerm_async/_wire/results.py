"""The result of an MCP tool call: its facts, prose and images, or its error."""

import binascii
import re
from typing import Any

import msgspec

from .codec import decode, parse
from .errors import ProtocolMismatchError, SketermError, error_from_wire
from .public import public

PROTOCOL_VERSION = "2025-06-18"

_PROSE_ERROR = re.compile(r"error (\w+)( \(retryable\))?: (.*?)(?:\ndetails: (.*))?", re.DOTALL)


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    data: str = ""


class _Envelope(msgspec.Struct, rename="camel"):
    content: list[_Block] = []
    structured_content: dict[str, Any] | None = None
    is_error: bool = False


class _Error(msgspec.Struct):
    code: str
    message: str
    retryable: bool | None = None
    details: dict[str, Any] | None = None


@public
class ToolInfo(msgspec.Struct, frozen=True, rename="camel"):
    """A tool that a server offers, with the JSON Schema of its arguments and of its result."""

    name: str
    description: str = ""
    input_schema: dict[str, Any] = {}
    output_schema: dict[str, Any] | None = None


@public
class ToolResult(msgspec.Struct, frozen=True):
    """The result of an MCP tool call. `structured` is None if the server sent only text."""

    tool: str
    text: str
    structured: dict[str, Any] | None
    images: tuple[bytes, ...] = ()

    @property
    def facts(self) -> dict[str, Any]:
        """`structured`, but it raises `ProtocolMismatchError` if the server sent only text."""
        if self.structured is None:
            # The prose stays out of the message: it can echo a password.
            raise ProtocolMismatchError(
                f"{self.tool} answered with prose only; the server must run with --structured"
            )
        return self.structured

    def __repr__(self) -> str:
        return f"<ToolResult of {self.tool}: {', '.join(self.structured or ['prose'])}>"


def read_result(tool: str, result: object) -> ToolResult:
    """Decode the result of `tools/call`, or raise the error that it reports."""
    envelope = parse(result, _Envelope)
    blocks = envelope.content
    text = "\n".join([block.text for block in blocks if block.type == "text"])
    facts = envelope.structured_content
    if facts is None and blocks:
        facts = _json_object(blocks[0].text)
    if envelope.is_error:
        raise _read_error(text, facts)
    try:
        images = [binascii.a2b_base64(block.data) for block in blocks if block.type == "image"]
    except ValueError:
        raise ProtocolMismatchError(f"{tool} answered with an image that is not base64") from None
    return ToolResult(tool, text, facts, tuple(images))


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        return dict(decode(text)) if text.lstrip().startswith("{") else None
    except msgspec.DecodeError:
        return None


def _read_error(text: str, facts: dict[str, Any] | None) -> SketermError:
    if facts and isinstance(facts.get("error"), dict):
        error = parse(facts["error"], _Error)
        return error_from_wire(error.code, error.message, error.retryable, error.details)
    if match := _PROSE_ERROR.fullmatch(text):
        return error_from_wire(match[1], match[3], bool(match[2]), _json_object(match[4] or ""))
    return error_from_wire("failed", text, None, None)
