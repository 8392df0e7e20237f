"""The network rules of Adblock Plus syntax, indexed so that a request meets only a few of them.

A rule is filed under its host, or else under a word that every URL it matches must have. Its
pattern is compiled on first use, by RE2: a URL is the page's text, and must not stall us.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]
from publicsuffixlist import PublicSuffixList

from ..._wire.network.kinds import ResourceType
from ..._wire.urls import split_url

_EVERY_TYPE = frozenset(kind.value for kind in ResourceType)
# Only a rule that names the type blocks the page itself, or one that is a host and no more.
_USUAL_TYPES = _EVERY_TYPE - {"document"}
_TYPES = {name: name for name in _EVERY_TYPE} | {
    "beacon": "ping",
    "css": "stylesheet",
    "doc": "document",
    "frame": "subdocument",
    "object": "object",
    "object-subrequest": "object",
    "popup": "popup",
    "xmlhttprequest": "xhr",
}
# Whether each names the requests to another site.
_PARTIES = {"third-party": True, "3p": True, "first-party": False, "1p": False}
_OPTIONS = re.compile(r"\$(~?[\w-]+(?:=[^,]*)?(?:,\s*~?[\w-]+(?:=[^,]*)?)*)$")
_HOST_RULE = re.compile(r"\|\|([a-z0-9_.-]+)([/:].*|\^.*)")
_WHOLE_HOST = re.compile(r"\|\|[\w.-]+\^")
_WORD = re.compile(r"[a-z0-9%]+")
# A word at the edge of a pattern, or beside a `*`, may be part of a longer one in the URL.
_WHOLE_WORD = re.compile(r"(?<=[^a-z0-9%*])[a-z0-9%]+(?=[^a-z0-9%*])")
_COMMON_WORDS = frozenset(("http", "https", "www", "com", "js", "png", "jpg", "gif"))
_SIGNS = {"*": ".*", "^": r"(?:[^\w.%-]|$)"}
_HOST_START = r"^[a-z][a-z0-9+.-]*://(?:[^/?#]*[.@])?"


class _Request(NamedTuple):
    url: str
    kind: str
    is_third_party: bool
    frame_domains: frozenset[str]


class _Rule(NamedTuple):
    pattern: str
    types: frozenset[str]
    third_party: bool | None = None
    only_on: frozenset[str] = frozenset()
    never_on: frozenset[str] = frozenset()
    match_case: bool = False
    is_exception: bool = False
    is_important: bool = False
    cancels: bool = False
    names_document: bool = False

    def matches(self, request: _Request) -> bool:
        return (
            request.kind in self.types
            and self.third_party in (None, request.is_third_party)
            and not (self.only_on and self.only_on.isdisjoint(request.frame_domains))
            and self.never_on.isdisjoint(request.frame_domains)
            and bool(compiled := _compile(self.pattern, self.match_case))
            and bool(compiled.search(request.url))
        )


class FilterRules:
    """A rule with an option that does something else than block or allow is passed over."""

    def __init__(self, lines: Iterable[str]) -> None:
        rules = dict.fromkeys(filter(None, map(_parse, lines)))
        cancelled = {rule._replace(cancels=False) for rule in rules if rule.cancels}
        self._suffixes = PublicSuffixList()
        self._by_host: dict[str, list[_Rule]] = {}
        self._by_word: dict[str, list[_Rule]] = {}
        for rule in rules:
            if not rule.cancels and rule not in cancelled:
                self._file(rule)

    def blocks(
        self, url: str, frame_url: str, kind: ResourceType, outer_urls: Iterable[str] = ()
    ) -> bool:
        """`frame_url` is of the document that asks, and `outer_urls` of those around that."""
        met = self._matching(url, frame_url, kind)
        if any(rule.is_important and not rule.is_exception for rule in met):
            return True
        if not met or any(rule.is_exception for rule in met):
            return False
        return not any(map(self._allows_document, (frame_url, *outer_urls)))

    def _allows_document(self, url: str) -> bool:
        """An exception with `$document` allows all that a document and its frames load."""
        met = self._matching(url, url, ResourceType.DOCUMENT)
        return any(rule.is_exception and rule.names_document for rule in met)

    def _matching(self, url: str, frame_url: str, kind: ResourceType) -> list[_Rule]:
        host, frame_host = split_url(url).host, split_url(frame_url).host
        is_third_party = self._site(host) != self._site(frame_host)
        request = _Request(url, kind.value, is_third_party, self._domains(frame_host))
        near = [self._by_host.get(name, ()) for name in _with_parents(host)]
        near += [self._by_word.get(word, ()) for word in {"", *_WORD.findall(url.lower())}]
        return [rule for rules in near for rule in rules if rule.matches(request)]

    def _domains(self, host: str) -> frozenset[str]:
        """What `domain=` can call a host: `example.*` is that name under any public suffix."""
        name = host.removesuffix(self._suffixes.publicsuffix(host) or "")
        return frozenset((*_with_parents(host), *(f"{each}*" for each in _with_parents(name))))

    def _file(self, rule: _Rule) -> None:
        pattern = rule.pattern.lower()
        if named := _HOST_RULE.fullmatch(pattern):
            self._by_host.setdefault(named[1], []).append(rule)
            return
        words = [] if _is_regex(pattern) else _WHOLE_WORD.findall(pattern)
        word = max(words, key=lambda each: (each not in _COMMON_WORDS, len(each)), default="")
        self._by_word.setdefault(word, []).append(rule)

    def _site(self, host: str) -> str:
        is_address = ":" in host or host.rpartition(".")[2].isdigit()
        return host if is_address else self._suffixes.privatesuffix(host) or host


def _with_parents(host: str) -> Iterator[str]:
    while host:
        yield host
        host = host.partition(".")[2]


def _parse(line: str) -> _Rule | None:
    text = line.removeprefix("@@")
    is_exception = text != line
    options = _OPTIONS.search(text) if "$" in text else None
    pattern = text[: options.start()] if options else text
    usual = _EVERY_TYPE if _WHOLE_HOST.fullmatch(pattern) else _USUAL_TYPES
    if options is None:
        return _Rule(pattern, usual, is_exception=is_exception) if pattern else None
    fields: dict[str, Any] = {"is_exception": is_exception}
    wanted, unwanted = set[str](), set[str]()
    for option in options[1].lower().split(","):
        name, _, value = option.strip().partition("=")
        is_negated, name = name.startswith("~"), name.removeprefix("~")
        if name in _TYPES:
            (unwanted if is_negated else wanted).add(_TYPES[name])
        elif name in _PARTIES:
            fields["third_party"] = _PARTIES[name] != is_negated
        elif name in ("domain", "from"):
            hosts = value.split("|")
            fields["only_on"] = frozenset(each for each in hosts if each[:1] != "~")
            fields["never_on"] = frozenset(each[1:] for each in hosts if each[:1] == "~")
        elif name == "match-case":
            fields["match_case"] = True
        elif name == "important":
            fields["is_important"] = True
        elif name == "badfilter":
            fields["cancels"] = True
        elif name == "all":
            wanted |= _EVERY_TYPE
        else:
            return None
    types = frozenset((wanted or (_USUAL_TYPES if unwanted else usual)) - unwanted)
    return _Rule(pattern, types, names_document="document" in wanted, **fields)


def _is_regex(pattern: str) -> bool:
    return len(pattern) > 2 and pattern[0] == pattern[-1] == "/"


@functools.lru_cache(maxsize=4096)
def _compile(pattern: str, match_case: bool) -> Any:
    """None for a regular expression that RE2 does not take, such as one that looks ahead."""
    options = re2.Options()
    options.case_sensitive, options.log_errors, options.never_capture = match_case, False, True
    try:
        return re2.compile(pattern[1:-1] if _is_regex(pattern) else _as_regex(pattern), options)
    except re2.error:
        return None


def _as_regex(pattern: str) -> str:
    start = _HOST_START if pattern.startswith("||") else "^" * pattern.startswith("|")
    body = pattern.lstrip("|")
    end = "$" * body.endswith("|")
    return start + "".join(_SIGNS.get(c) or re2.escape(c) for c in body.removesuffix("|")) + end
