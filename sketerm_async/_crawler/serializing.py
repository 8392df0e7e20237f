"""A handler's data and a page's records as JSON."""

import re
from decimal import Decimal
from typing import Any

import msgspec

# Legal in a JSON string, but a line break to some readers and a command to a terminal.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")


# A pattern that starts with one byte is searched for many times as fast.
_RAW_CONTROLS_IN_BYTES = [re.compile(e).search for e in (b"\xc2[\x80-\x9f]", b"\xe2\x80[\xa8\xa9]")]


def _other(value: Any) -> object:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)


_encode = msgspec.json.Encoder(enc_hook=_other, decimal_format="number").encode
from_json = msgspec.json.Decoder(float_hook=Decimal).decode


def to_plain_data(data: object, *, exact: bool = False) -> Any:
    """What JSON has no form for becomes text, so that one page's data cannot stop a crawl.

    A `Decimal` does too, unless it is to stay `exact`.
    """
    try:
        if exact:
            return from_json(_encode(data))
        return msgspec.json.decode(msgspec.json.encode(data, enc_hook=_other))
    except (TypeError, ValueError, RecursionError):
        return ascii(data)


def as_json(value: object) -> str:
    """A `Decimal` is written as a number, with all its digits."""
    data = _encode(value)
    if b"\x7f" not in data and not any(search(data) for search in _RAW_CONTROLS_IN_BYTES):
        return data.decode()
    return _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", data.decode())
