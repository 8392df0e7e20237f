"""Which features a tab has, and in what order, with none imported before a tab needs it."""

import functools
import importlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_ENGINE = __package__


class ListedFeature(NamedTuple):
    """With no `options` every tab has it, or with `when_attached` each in somebody else's browser.

    Otherwise it can be made in a tab that already runs, and has then missed the earlier hooks.
    """

    module: str
    name: str
    options: tuple[str, ...] | None = None
    when_attached: bool = False


class FeatureList:
    def __init__(self, listed: Sequence[ListedFeature], *, is_attached: bool) -> None:
        self._listed = [each for each in listed if is_attached or not each.when_attached]
        self._places = {
            (f"{_ENGINE}.{each.module}", each.name): place for place, each in enumerate(listed)
        }
        self.of_every_tab = [_load(each) for each in self._listed if each.options is None]

    def asked_for_by(self, arguments: object) -> Iterator[Any]:
        """The classes of those that have an option which `arguments` give."""
        for each in self._listed:
            if any(_is_given(arguments, name) for name in each.options or ()):
                yield _load(each)

    def place_of(self, feature: type) -> int | None:
        """None for one with no hooks."""
        return self._places.get((feature.__module__, feature.__name__))


def _is_given(arguments: object, option: str) -> bool:
    value = getattr(arguments, option, None)
    return value != "none" if option == "snapshot" else value not in (None, False, ())


@functools.cache
def _load(listed: ListedFeature) -> Any:
    return getattr(importlib.import_module(f"{_ENGINE}.{listed.module}"), listed.name)
