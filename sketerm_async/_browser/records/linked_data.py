"""Following a path, such as `Product.offers.price`, through a page's JSON-LD."""

from collections.abc import Iterator
from typing import Any


class LinkedData:
    def __init__(self, items: list[dict[str, Any]]) -> None:
        self._things = list(_things(items))
        self._tops = [*items, *(each for item in items for each in _listed(item.get("@graph")))]
        self._by_id = {str(t["@id"]): t for t in self._things if "@id" in t and len(t) > 1}

    def find(self, path: str, within: object = None) -> list[Any]:
        """From `within`; or else from the things of the type that the path starts with, if any."""
        steps = path.split(".")
        values: list[Any] = self._tops if within is None else [within]
        if within is None and steps[0][:1].isupper():
            # A page's own thing comes before those that it only mentions, as related products.
            named = [each for each in self._tops if _is_a(each, steps[0])]
            values = named or [each for each in self._things if _is_a(each, steps[0])]
            del steps[0]
        for step in steps:
            if step.isdecimal():
                values = values[int(step) : int(step) + 1]
            else:
                inner = (_listed(value.get(step)) for value in values if isinstance(value, dict))
                values = [self._resolved(each) for group in inner for each in group]
        return values

    def _resolved(self, value: Any) -> Any:
        is_reference = isinstance(value, dict) and value.keys() == {"@id"}
        return self._by_id.get(str(value["@id"]), value) if is_reference else value


def _listed(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def _things(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _things(each)


def _is_a(thing: Any, name: str) -> bool:
    types = _listed(thing.get("@type")) if isinstance(thing, dict) else []
    return any(str(each).rpartition("/")[2].rpartition(":")[2] == name for each in types)
