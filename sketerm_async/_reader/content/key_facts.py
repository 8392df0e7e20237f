"""The blocks that show what a page is about: its price, its stock, its author and its date."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..facts.dates import has_year, iso_date
from ..facts.declared import Declared
from ..layout.blocks import Block, Box, Kind, Layout
from ..tree.nodes import Node
from .furniture import REPLY, signs_of
from .landmarks import Landmarks, area_of

# How many blocks before the title, and after it, hold its price and its stock.
_BEFORE, _AFTER = 3, 12
_MAX_FACT, _MAX_AUTHORS = 160, 100
_PRICE = re.compile(
    r"(?:[$€£¥₹₩₽₺]|\b(?:USD|EUR|GBP|CHF|Rs\.?))\s?\d|\d\s?(?:[$€£₹₽円元]|(?:kr|zł|Kč|CHF|USD|EUR)\b)"
)
_STOCK = re.compile(
    r"\b(?:in|out of|low) stock\b|sold out|\b(?:un|not )available\b|pre-?order|back-?order"
    r"|auf lager|ausverkauft|en stock|épuisé|agotado|op voorraad",
    re.IGNORECASE,
)
_PROPERTIES = frozenset(
    {"price", "lowPrice", "highPrice", "availability", "sku"}
    | {"author", "datePublished", "dateModified"}
)
_AUTHOR = re.compile(r"(?<![\w-])(?!\S*comment)\S*(?:author[-_]*name|byline|post-author)(?![\w-])")
_CENTS = re.compile(r"[.,]([0-9]{1,2})$")
_AMOUNT = re.compile(r"\d+(?:[.,'\s]\d{3})*(?:[.,]\d\d?)?(?!\d)")


def key_facts(
    layout: Layout, declared: Declared, landmarks: Landmarks, title: int, kept: list[bool]
) -> Iterator[int]:
    """Their positions. `title` is that of the page's title."""
    blocks = layout.blocks
    # A byline may come just before the title, which is nearer than anything far after it.
    near = range(max(title - 7, 0), min(title + 22, len(blocks)))
    order = sorted(near, key=lambda at: max(at - title, 3 * (title - at)))[1:]
    order += range(near.stop, len(blocks))
    # A box beside the text may hold its price. A site's footer or menu holds no fact of one page.
    allowed = [True] * len(blocks)
    around = (box for box in landmarks.chrome if area_of(box.node) not in ("aside", "header"))
    for box in (*around, *landmarks.never):
        allowed[box.start : box.end] = [False] * (box.end - box.start)
    short = {
        at: words for at in order if allowed[at] and 0 < len(words := blocks[at].words) < _MAX_FACT
    }
    end = len(kept) - kept[::-1].index(True) if any(kept) else 0
    yield from _offer(blocks, declared, short, title)
    yield from _marked(layout, short, title, end)
    codes = islice(_values(declared.json_ld, ("sku", "mpn", "gtin13")), 3)
    authors = chain(declared.values(declared.works, "author"), declared.meta("author"))
    for name in {*islice(authors, _MAX_AUTHORS), *codes}:
        yield from islice((at for at, words in short.items() if name in words), len(name) > 2)
    days = {
        day[:10]
        for key, meta in (("datePublished", "published"), ("dateModified", "modified"))
        for said in (*declared.values(declared.works, key), *declared.meta(f"article:{meta}_time"))
        if (day := iso_date(said))
    }
    for at, words in short.items() if days else ():
        if has_year(words) and (shown := (iso_date(words) or "")[:10]) in days:
            days.remove(shown)
            yield at


def _offer(
    blocks: list[Block], declared: Declared, short: dict[int, str], title: int
) -> Iterator[int]:
    """The price under the title, and the declared one wherever it is."""
    near = [at for at in islice(short, 30) if -_BEFORE <= at - title <= _AFTER]
    prices = [at for at in near if not blocks[at].linked and _PRICE.search(short[at])]
    if blocks[title].kind is not Kind.HEADING:
        prices = []
    said = [
        *_values(declared.json_ld, ("price", "lowPrice")),
        *declared.meta("product:price:amount", "og:price:amount"),
    ]
    for amount in dict.fromkeys(filter(None, map(_amount, said[:3]))):
        shown = (at for at, words in short.items() if amount in _amounts(words))
        prices += islice(shown, 1)
    if prices:
        first = prices[0]
        yield from (at for at in prices if at not in near or abs(at - first) < 3)
        stock = (at for at, words in short.items() if abs(at - first) < 20 and _STOCK.search(words))
        yield from islice(stock, 1)


def _marked(layout: Layout, short: dict[int, str], title: int, end: int) -> Iterator[int]:
    """The first element of each kind that is marked as such a fact, by microdata or as HTML."""
    seen: set[str] = set()
    for node, at in layout.noted:
        if at in short and title - _BEFORE <= at < end + _AFTER:
            kind = _fact_of(node)
            is_of_others = kind and at >= end and _is_in_reply(layout.blocks[at].box)
            if kind and not is_of_others and kind not in seen and node.text(1):
                seen.add(kind)
                yield at


def _is_in_reply(box: Box, levels: int = 4) -> bool:
    above = box.parent if levels else None
    return bool(signs_of(box.node) & REPLY or (above and _is_in_reply(above, levels - 1)))


def _fact_of(node: Node) -> str:
    if found := _PROPERTIES.intersection(node.get("itemprop").split()):
        return min(found)
    if node.get("rel") == "author" or _AUTHOR.search(node.get("class")):
        return "author"
    return "datePublished" if "datetime" in node.attrs and node.tag != "del" else ""


def _values(value: Any, keys: tuple[str, ...]) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(value[key]) for key in keys if key in value)
        value = [value.get(key) for key in ("@graph", "mainEntity", "offers", "priceSpecification")]
    for each in value if isinstance(value, list) else ():
        yield from _values(each, keys)


def _amounts(words: str) -> list[float]:
    return [_amount(each) for each in _AMOUNT.findall(words)] if _PRICE.search(words) else []


def _amount(text: str) -> float:
    cents = _CENTS.search(text)
    whole = re.sub("[^0-9]", "", text[: cents.start()] if cents else text)
    return float(f"{whole[:15] or 0}.{cents[1] if cents else 0}")
