"""Repairs a Word 97 file in place, where anydoc would read it otherwise than it shows.

No byte can be added. So hidden and deleted text becomes optional hyphens, which anydoc drops, and a
raised or lowered digit becomes Unicode's own. The structures are those of [MS-DOC].
"""

import io
import struct
from collections.abc import Iterator

import olefile

PLAIN_DIGITS = "some raised or lowered digits in this DOC file are read as if they were plain"

_PAGE = 512
_HIDDEN, _DELETED, _POSITION = 0x083C, 0x0800, 0x2A48
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_SHIFTED = {
    1: str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"),
    2: str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋"),
}


def repaired_doc(body: bytes) -> tuple[bytes, tuple[str, ...]]:
    """With its warnings. A file that is not built as expected is left for anydoc to judge."""
    file = io.BytesIO(body)
    try:
        with olefile.OleFileIO(file, write_mode=True) as container:
            main = container.openstream("WordDocument").read()
            table = container.openstream("1Table" if main[11] & 2 else "0Table").read()
            is_locked = main[11] & 1
            edited, is_whole = (main, True) if is_locked else _edited(main, table)
            if edited != main:
                container.write_stream("WordDocument", edited)
            return file.getvalue(), () if is_whole else (PLAIN_DIGITS,)
    except (OSError, ValueError, IndexError, struct.error):
        return body, ()


def _edited(main: bytes, table: bytes) -> tuple[bytes, bool]:
    result, is_whole = bytearray(main), True
    pieces = list(_pieces(main, table))
    for start, end, properties in _runs(main, table):
        is_gone = any(properties.get(name, 0) & 1 for name in (_HIDDEN, _DELETED))
        shifted = _SHIFTED.get(properties.get(_POSITION, 0))
        for first, last, codec in pieces if is_gone or shifted else ():
            part = slice(max(start, first), min(end, last))
            old = main[part].decode(codec, "replace")
            if is_gone:
                # Marks of paragraphs, cells and fields stay, and so the file's structure.
                new = "".join(char if char < " " else "\x1f" for char in old)
            else:
                new = old.translate(shifted or {})
            if len(data := new.encode(codec, "ignore")) == len(main[part]):
                result[part] = data
            else:
                is_whole = False
    return bytes(result), is_whole


def _located(main: bytes, table: bytes, field: int) -> bytes:
    start, size = struct.unpack_from("<II", main, field)
    return table[start : start + size]


def _pieces(main: bytes, table: bytes) -> Iterator[tuple[int, int, str]]:
    """Where each stretch of text starts and ends in `main`, and its encoding."""
    data, at = _located(main, table, 0x1A2), 0
    while data[at] == 1:
        at += 3 + struct.unpack_from("<H", data, at + 1)[0]
    count = (struct.unpack_from("<I", data, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", data, at + 5)
    for n in range(count):
        (place,) = struct.unpack_from("<I", data, at + 5 + 4 * (count + 1) + 8 * n + 2)
        length = positions[n + 1] - positions[n]
        if place & 1 << 30:
            yield (start := (place & ~(1 << 30)) // 2), start + length, "latin-1"
        else:
            yield place, place + 2 * length, "utf-16-le"


def _runs(main: bytes, table: bytes) -> Iterator[tuple[int, int, dict[int, int]]]:
    """Where each run starts and ends in `main`, and the first byte of each of its properties."""
    data = _located(main, table, 0xFA)
    count = (len(data) - 4) // 8
    for number in set(struct.unpack_from(f"<{count}I", data, 4 * (count + 1))):
        page = main[number * _PAGE : (number + 1) * _PAGE]
        runs = page[-1]
        bounds = struct.unpack_from(f"<{runs + 1}I", page)
        for n in range(runs):
            if at := 2 * page[4 * (runs + 1) + n]:
                yield bounds[n], bounds[n + 1], dict(_properties(page[at + 1 : at + 1 + page[at]]))


def _properties(data: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while at + 2 < len(data):
        code = data[at] | data[at + 1] << 8
        yield code, data[at + 2]
        at += 2 + (_OPERAND_BYTES[code >> 13] or 1 + data[at + 2])
