"""Digests of a page's content: to tell whether it changed, and whether another is the same."""

import hashlib
import heapq
import itertools
import re
import struct
import zlib

from ..plain import as_json, plain
from ..results import CrawlResult

_SKETCH_SIZE = 64
_ALIKE = 0.6
# A picture's address is content. A link's differs between copies of a page.
_LINK_TARGET = re.compile(r"(!\[[^\]\n]*\]\([^)\s]*\))|\]\([^)\s]*\)")


def digest_of(*parts: object) -> str:
    return hashlib.blake2b(as_json(parts).encode(), digest_size=16).hexdigest()


def content_digest(result: CrawlResult) -> str:
    content = result.html if result.markdown is None else result.markdown
    return digest_of(result.title, content, result.records, plain(result.data))


def essence(result: CrawlResult) -> str:
    """A digest that a copy of the page at another address has too."""
    rest = as_json([result.records, plain(result.data)]).replace(f'"{result.final_url}"', '""')
    return digest_of(result.title, _text(result), "" if _has_chunks(result) else rest)


def sketch(result: CrawlResult) -> bytes:
    """The lowest hashes of its pairs of words, after one of its records."""
    words = re.findall(r"[\u3000-\u9fff]|\w+", f"{result.title} {_text(result)}".lower())
    hashes = {zlib.crc32(f"{a} {b}".encode()) for a, b in itertools.pairwise(words)}
    records = b"" if _has_chunks(result) else as_json(result.records).encode()
    numbers = [zlib.crc32(records), *heapq.nsmallest(_SKETCH_SIZE, hashes)]
    return struct.pack(f"<{len(numbers)}I", *numbers)


def are_alike(first: bytes, second: bytes) -> bool:
    """Whether two sketches are of pages with the same records and mostly the same words."""
    one, other = (set(struct.iter_unpack("<I", each[4:])) for each in (first, second))
    sample = heapq.nsmallest(_SKETCH_SIZE, one | other)
    return first[:4] == second[:4] and len(one & other & {*sample}) > _ALIKE * len(sample)


def _text(result: CrawlResult) -> str:
    return result.html if result.markdown is None else _LINK_TARGET.sub(r"\1", result.markdown)


def _has_chunks(result: CrawlResult) -> bool:
    return bool(result.records) and result.records[0].keys() == {"markdown", "headings", "url"}
