"""The shapes of a site's URLs, and what the pages of each shape have been worth.

A URL with no parameters has the shape of its path, such as `/item/*/print`. One with parameters
has a shape for each, such as `/item/*?sort`. What is known to be of no use stays known in a
refresh, which still takes samples of it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from .frontier import Rank
from .state import State
from .urls import host_of, parameters_of, path_of, without_parameters

# A folder with more words than this in it holds items, and no longer the parts of a site.
_MAX_WORDS = 12
_CACHED = 10_000
_WORD = re.compile(r"[a-z]{1,20}(?:[_-][a-z]{1,20})?(?:\.[a-z]{1,5})?")
# A wiki's namespace, and a file's type.
_KEPT = re.compile(r"([A-Za-z_]{1,30}(?::|%3A))?.*?(\.[a-z]{2,5})?", re.DOTALL)
_NAMESPACE = re.compile(r"[/=](\w+)(?::|%3A)\*")
_CHOOSES_VIEW = re.compile(r"action|act|do|op|mode|view|format|tab|display")
_TOOLS = (
    r"edit|history|diff|compare|blame|raw|print(?:able)?|export|share|reply|add|new|info|revisions"
    r"|log-?in|log_in|sign[_-]?(?:in|up)|register|cart|basket|feed|rss|atom"
    r"|settings|preferences|notifications|create|_new|_edit"
)
_TOOL_PATH = re.compile(rf"/(?:{_TOOLS})(?:\.php)?(?:/|$)|\.(?:json|csv|rss|atom)$")
_TOOL_VALUE = re.compile(_TOOLS)
_REORDERS = re.compile(
    r"_?(?:sort\w*|order(?:_?by)?|dir(?:ection)?|facet\w*|per_?page|page_?size|limit|layout)",
    re.IGNORECASE,
)
_TOOL_NAME = re.compile(r"oldid|diff|print(?:able)?|replytocom|share|returnto|redirect(?:_?to)?")


@dataclass(slots=True)
class Shape:
    name: str
    useful: int = 0
    poor: int = 0
    """Pages that were of little use, the `wasted` ones among them."""
    wasted: int = 0
    """Duplicates, `noindex` pages and "not found" pages, with no new link to content."""
    is_met: bool = True
    demoted: int = 0
    skipped: int = 0

    @property
    def is_poor(self) -> bool:
        return self.poor > 3 * self.useful


class Shapes:
    def __init__(self, state: State) -> None:
        self._state, self._db = state, state.db
        self.get = lru_cache(_CACHED)(self._load)
        self.path_shape = lru_cache(_CACHED)(self._path_shape)
        self._words_in = lru_cache(_CACHED)(self._load_words)

    def begin_refresh(self) -> None:
        self._db.execute("UPDATE shapes SET useful = 0, poor = 0, wasted = 0 WHERE useful > 1")

    def of(self, url: str) -> list[Shape]:
        path = self.path_shape(url)
        if "?" not in url and ";" not in url:
            return [self.get(path)]
        names = [f"{path}?{_parameter_shape(*pair)}" for pair in parameters_of(url)[:20]]
        return list(map(self.get, dict.fromkeys(names or [path])))

    def _path_shape(self, url: str) -> str:
        shape = host_of(url)
        for step in path_of(without_parameters(url)).rstrip("/").split("/")[1:12]:
            if not self._is_word_of(shape, step):
                # What follows a wiki's `Special:Tool/` is a page's name, in any namespace.
                step = "*" if shape.endswith(":*") else _wildcard(step)
            shape += f"/{step}"
        return shape

    def namespaces_of(self, url: str) -> set[str]:
        """A wiki keeps its talk, user and category pages in these, apart from its articles."""
        if ":" not in (path := path_of(url)) and "%3A" not in path:
            return set()
        return {name for shape in self.of(url) for name in _NAMESPACE.findall(shape.name)}

    def rank(self, url: str, *, is_variant: bool, may_lead: bool) -> Rank:
        """For a link that is new. Only one that `may_lead` can go first for its shape."""
        if _is_tool(url):
            return Rank.TOOL
        shapes = self.of(url)
        unmet = [shape for shape in shapes if not shape.is_met]
        self.save(unmet)
        if unmet and may_lead and (len(shapes) == 1 or not is_variant):
            return Rank.NEW_SHAPE
        is_proven = all(shape.useful > 1 + shape.poor for shape in shapes)
        is_doubtful = is_variant or not (may_lead or any(shape.useful for shape in shapes))
        return Rank.VARIANT if is_doubtful and not is_proven else Rank.ORDINARY

    def save(self, shapes: Iterable[Shape]) -> None:
        for shape in shapes:
            shape.is_met = True
            values = shape.name, shape.useful, shape.poor, shape.wasted
            self._db.execute("REPLACE INTO shapes VALUES (?, ?, ?, ?)", values)

    def _load(self, name: str) -> Shape:
        row = self._db.execute("SELECT * FROM shapes WHERE name = ?", (name,)).fetchone()
        return Shape(*row) if row else Shape(name, is_met=False)

    def _load_words(self, parent: str) -> set[str]:
        words = self._state.value("SELECT words FROM path_words WHERE parent = ?", parent)
        return set((words or "").split())

    def _is_word_of(self, parent: str, step: str) -> bool:
        if not _WORD.fullmatch(step):
            return False
        words = self._words_in(parent)
        if step not in words and len(words) < _MAX_WORDS:
            words.add(step)
            self._db.execute("REPLACE INTO path_words VALUES (?, ?)", (parent, " ".join(words)))
        return step in words


def only_reorders(shape: Shape) -> bool:
    """Whether it is a parameter that shows the same things in another order or number."""
    return "?" in shape.name and bool(_REORDERS.fullmatch(shape.name.rpartition("?")[2]))


def _wildcard(text: str) -> str:
    kept = _KEPT.fullmatch(text)
    return f"{kept[1] or ''}*{kept[2] or ''}" if kept else "*"


def _parameter_shape(name: str, value: str) -> str:
    if _CHOOSES_VIEW.fullmatch(name) and _WORD.fullmatch(value):
        return f"{name}={value}"
    namespace = _wildcard(value).partition("*")[0]
    return re.sub(r"\d+", "*", name[:40]) + (f"={namespace}*" if namespace else "")


def _is_tool(url: str) -> bool:
    return bool(_TOOL_PATH.search(path_of(without_parameters(url)))) or any(
        _REORDERS.fullmatch(name)
        or _TOOL_NAME.fullmatch(name)
        or (_CHOOSES_VIEW.fullmatch(name) and _TOOL_VALUE.fullmatch(value))
        for name, value in parameters_of(url)
    )
