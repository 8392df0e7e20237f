"""Digests of a page's content: to tell whether it changed, and whether another is the same."""

import hashlib
import re
import struct
import zlib
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from ..results import CrawlResult
from ..serializing import as_json, to_plain_data
from ..urls import path_of, without_parameters

# A copy may add a few words, such as "Print view".
_MAX_ADDED_WORDS = 3
_MAX_WORDS = 20_000
_MAX_LINES = 300
_SHORT_PAGE = 1500
# A picture's address is content. A link's differs between copies of a page.
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
_PICTURE_OR_TARGET = re.compile(rf"(!\[[^\]\n]*{_LINK_TARGET.pattern})|{_LINK_TARGET.pattern}")
_SESSION_IN_LINK = re.compile(r"=[\w.-]{16,}(?=[\"'&#?])")
_TOKEN_IN_PATH = re.compile(r"(?<=/)[^/]*[0-9a-zA-Z]{20}[^/]*(?=/)")
_SAYS_NOT_FOUND = re.compile(
    r"\b404\b|not (?:be )?found|(?:does not|doesn't) exist|no such page|nicht gefunden|introuvable"
    r"|no encontrad|não encontrad|non trovat|niet gevonden|не найден|見つかりません|不存在",
    re.IGNORECASE,
)


class Fingerprints(NamedTuple):
    """Quick and approximate: they steer a crawl, and never drop a result."""

    page: int | None = None
    """Equal for copies of a page, whose links lead to the same places or are as relative."""
    text: int | None = None
    outline: int | None = None
    """Of its text without digits, so without times and request ids."""
    lines: frozenset[int] = frozenset()
    """Of its records if a schema made them, or else of its first lines."""
    says_not_found: bool = False


def digest_of(*parts: object) -> str:
    return hashlib.blake2b(as_json(parts).encode(), digest_size=16).hexdigest()


def content_digest(result: CrawlResult) -> str:
    content = result.html if result.markdown is None else result.markdown
    return digest_of(result.title, content, result.records, to_plain_data(result.data))


def essence(result: CrawlResult) -> str:
    """A digest that a copy of the page at another address has too."""
    return digest_of(result.title, _text(result), _values(result))


def words_of(result: CrawlResult) -> bytes | None:
    """A hash of what no copy may change, and then one for each word. None for a very long page."""
    words = re.findall(r"[\u3000-\u9fff]|\w+", _text(result).lower())
    if len(words) > _MAX_WORDS:
        return None
    figures = re.findall(r"\S*\d\S*", _text(result))
    hashes = [_crc(digest_of(result.title, figures, _values(result))), *map(_crc, words)]
    return struct.pack(f"<{len(hashes)}I", *hashes)


def has_same_words(first: bytes | None, second: bytes | None) -> bool:
    """Whether two pages have one title, figures and records, and one only adds a few words."""
    if not (first and second and first[:4] == second[:4]):
        return False
    short, long = sorted((first[4:], second[4:]), key=len)
    added = (len(long) - len(short)) // 4
    if added > min(_MAX_ADDED_WORDS, len(short) // 200):
        return False
    return Counter(struct.iter_unpack("<I", short)) <= Counter(struct.iter_unpack("<I", long))


def fingerprints_of(result: CrawlResult) -> Fingerprints:
    url, text = without_parameters(result.final_url), _text(result)
    if result.markdown is None:
        text = _SESSION_IN_LINK.sub("", text)
    whole, path = f"{result.title}\n{text}", path_of(url)
    # An error page may name the address that it stands in for.
    unnamed = whole.replace(path, "").replace(unquote(path), "") if len(path) > 1 else whole
    is_short = result.markdown is None or len(text) < _SHORT_PAGE
    says_not_found = is_short and bool(_SAYS_NOT_FOUND.search(whole[:300]))
    steps = path.split("/")[1:-1]
    is_error = says_not_found or len(set(steps)) < len(steps)
    folder = url[: url.rindex("/") + 1]
    pages = {link.partition("#")[0] for link in result.links}
    targets = set(map(without_parameters, pages)) - {url}
    links = "" if says_not_found else " ".join(sorted(t.removeprefix(folder) for t in targets))
    same = f"{unnamed if is_error else whole}{_values(result)}{_TOKEN_IN_PATH.sub('', links)}"
    lines = map(as_json, result.records) if result.records else text.split("\n", _MAX_LINES)[:-1]
    return Fingerprints(
        page=int.from_bytes(hashlib.blake2b(_bytes(same), digest_size=7).digest()),
        text=_crc(unnamed if says_not_found else whole),
        outline=zlib.crc32(_bytes(unnamed).translate(None, b"0123456789abcdefABCDEF")),
        lines=frozenset(map(_crc, filter(None, lines))),
        says_not_found=says_not_found,
    )


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _crc(text: str) -> int:
    return zlib.crc32(_bytes(text))


def _text(result: CrawlResult) -> str:
    if result.markdown is None:
        return result.html
    if "![" in result.markdown:
        return _PICTURE_OR_TARGET.sub(lambda found: found[1] or "", result.markdown)
    return _LINK_TARGET.sub("", result.markdown)


def _values(result: CrawlResult) -> str:
    values = as_json([result.records, to_plain_data(result.data)])
    return values.replace(f'"{result.final_url}"', '""')
