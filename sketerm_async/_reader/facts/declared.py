"""The `meta` elements and the JSON-LD of a page, ready for looking up."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from ..tree.nodes import Head

Item = dict[str, Any]

MAX_JSON_NESTING = 64
_CREDENTIALS = re.compile(r"(?<=//)[^\s/@:]*:[^\s/]*@")
_WRAPPING = re.compile(r"^\s*(?://\s*|/\*\s*)?(?:<!\[CDATA\[|<!--)(?:\s*\*/)?")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PRODUCT = re.compile(r"\bProduct(?:Group)?\b")
_WORK = re.compile(r"Article|Posting|Question|Recipe|Review$|Report|HowTo$")


class Declared:
    def __init__(self, head: Head) -> None:
        self.metas: dict[str, list[str]] = {}
        for name, content in head.metas:
            if content := clean(content):
                self.metas.setdefault(name, []).append(content)
        self.json_ld = [item for script in head.json_ld for item in _items(script)]
        things = [thing for item in self.json_ld for thing in _things(item)]
        self._by_id = {t["@id"]: t for t in things if isinstance(t.get("@id"), str) and len(t) > 1}
        # What the page is about comes before the page itself.
        self.works = [thing for thing in things if _WORK.search(type_of(thing))]
        self.products = [thing for thing in things if _PRODUCT.search(type_of(thing))]
        self.pages = [thing for thing in things if type_of(thing).endswith("Page")]

    def meta(self, *names: str) -> Iterator[str]:
        for name in names:
            yield from self.metas.get(name, ())

    def values(self, things: list[Item], key: str) -> Iterator[str]:
        """The text or the name of each value of `key`, in the first thing that has any."""
        value: Any = next((thing[key] for thing in things if thing.get(key)), [])
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                named = each if "name" in each else self._by_id.get(str(each.get("@id")), each)
                each = named.get("name") or named.get("@value")
            if isinstance(each, str) and (text := clean(html.unescape(each))):
                yield text


def clean(text: str) -> str:
    text = _without_passwords(text)
    return " ".join((text if text.isprintable() else _UNPRINTABLE.sub(" ", text)).split())


def type_of(thing: Item) -> str:
    kind = thing.get("@type", "")
    return " ".join(map(str, kind)) if isinstance(kind, list) else str(kind)


def _without_passwords(text: str) -> str:
    return _CREDENTIALS.sub("", text) if "@" in text and ":" in text else text


def _items(script: str) -> list[Item]:
    """What is not JSON is passed over, as search engines do."""
    text = _WRAPPING.sub("", script).strip()
    try:
        value = _storable(json.JSONDecoder(strict=False).raw_decode(text)[0], 0)
    except (ValueError, RecursionError):
        return []
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _storable(value: Any, depth: int) -> Any:
    """The same, less what neither JSON nor MessagePack can carry, and less passwords."""
    if isinstance(value, str):
        text = value if value.isascii() else _SURROGATE.sub("\ufffd", value)
        return _without_passwords(text)
    if depth > MAX_JSON_NESTING:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {_storable(k, depth): _storable(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list):
        return [_storable(each, depth + 1) for each in value]
    is_number = isinstance(value, int | float)
    return str(value) if is_number and not abs(value) < 2**63 else value


def _things(item: Item) -> Iterator[Item]:
    yield item
    for key in ("@graph", "mainEntity"):
        inner = item.get(key)
        for each in inner if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield from _things(each)
