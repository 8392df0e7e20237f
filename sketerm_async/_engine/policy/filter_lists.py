"""Filter lists in Adblock Plus syntax, or hosts files."""

from __future__ import annotations

import asyncio
import codecs
import re
import stat
from collections.abc import Sequence
from pathlib import Path

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.network.kinds import ResourceType
from ..bounded import BoundedDict
from ..engine import Engine
from ..tasks import Shared

MAX_LIST_BYTES = 64 * 1024 * 1024
_REMEMBERED = 8
_HOSTS_LINE = re.compile(r"(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+([^#]*).*")
_NOT_A_RULE = re.compile(r"[!\[#]|[^/|@\"]*#[@?$%]*#")
_OWN_NAME = re.compile(r"[^.]*|localhost\.localdomain|0\.0\.0\.0")


class FilterList:
    """The network rules of some files. Rules that hide elements are passed over."""

    def __init__(self, paths: Sequence[Path]) -> None:
        from .filter_rules import FilterRules

        rules = [rule for path in paths for rule in _rules(path)]
        self.size = len(rules)
        self._rules = FilterRules(rules)

    def matches(
        self, url: str, frame_url: str, kind: ResourceType, outer_urls: Sequence[str] = ()
    ) -> bool:
        return self._rules.blocks(url, frame_url, kind, outer_urls)


def _rules(path: Path) -> list[str]:
    data = path.read_bytes()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if "\0" in text or text.lstrip().lower().startswith(("<!doctype", "<html")):
        raise InvalidArgsError(f"{path} is no filter list: it is binary, or a web page")
    rules = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if hosts := _HOSTS_LINE.fullmatch(line):
            rules += [f"||{name}^" for name in hosts[1].split() if not _OWN_NAME.fullmatch(name)]
        elif not _NOT_A_RULE.match(line):
            rules.append(line)
    if not rules:
        raise InvalidArgsError(f"{path} holds no rule that blocks requests")
    return rules


class FilterLists:
    """A service that compiles each set of files once, and again when one has changed."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._compiled: dict[object, Shared[FilterList]] = BoundedDict(_REMEMBERED)

    async def load(self, names: Sequence[str]) -> FilterList:
        paths = [Path(name) for name in names]
        key = tuple(map(_version, paths))
        if key not in self._compiled:
            self._compiled[key] = self._engine.tasks.share(_compile(paths))
        return await self._compiled[key]


async def _compile(paths: Sequence[Path]) -> FilterList:
    try:
        return await asyncio.to_thread(FilterList, paths)
    except OSError as error:
        raise _unreadable(error) from None


def _version(path: Path) -> tuple[Path, int, int]:
    if not path.is_absolute():
        raise InvalidArgsError("a filter list's path must be absolute")
    try:
        status = path.stat()
    except OSError as error:
        raise _unreadable(error) from None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_LIST_BYTES:
        raise InvalidArgsError(f"{path} must be a file of at most {MAX_LIST_BYTES:,} bytes")
    return path, status.st_ctime_ns, status.st_size


def _unreadable(error: OSError) -> IOFailedError:
    return IOFailedError(
        f"cannot read the filter list {error.filename}: {error.strerror}", retryable=False
    )
