"""A bcryptprimitives.dll for Wine 8, which has none. Every extension written in Rust needs it.

It holds no code. Its one export, `ProcessPrng`, is forwarded to `RtlGenRandom`.
"""

import struct

_SECTION, _ALIGNMENT = 0x1000, 0x200


def dll_bytes():
    name, export = b"bcryptprimitives.dll\0", b"ProcessPrng\0"
    # The export directory, its three tables of one entry each, and the strings.
    tables = _SECTION + 40
    strings = tables + 10
    exports = struct.pack("<12x7I", strings, 1, 1, 1, tables, tables + 4, tables + 8)
    exports += struct.pack("<IIH", strings + len(name + export), strings + len(name), 0)
    exports += name + export + b"advapi32.SystemFunction036\0"

    headers = struct.pack("<2s58xI4s", b"MZ", 64, b"PE")
    # x86-64, one section, a DLL.
    headers += struct.pack("<HH12xHH", 0x8664, 1, 240, 0x2022)
    headers += struct.pack("<H22xQII", 0x20B, 0x1_8000_0000, _SECTION, _ALIGNMENT)
    headers += struct.pack("<H6xH6xII4xHH36xI", 6, 6, 2 * _SECTION, _ALIGNMENT, 3, 0x100, 16)
    headers += struct.pack("<II120x", _SECTION, len(exports))
    place = (len(exports), _SECTION, _ALIGNMENT, _ALIGNMENT)
    headers += struct.pack("<8s4I12xI", b".edata", *place, 0x4000_0040)
    return headers.ljust(_ALIGNMENT, b"\0") + exports.ljust(_ALIGNMENT, b"\0")
