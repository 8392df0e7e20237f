"""The scripts that we run in pages, and which of them a function needs.

Each subject's folder has files that define `api.NAME = ...`, and that use each other's in the same
way. Sending them takes Chromium longer than most calls do, so a document gets only those that its
calls can reach.
"""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

_NAME = re.compile(r"api\.(\w+)( = )?")
# Timers are numbered in order, across worlds. So counting ours tells how many the page has set.
_PRELUDE = """"use strict"; const api = (globalThis[Symbol.for("api")] ??= {});
const ownTimers = (globalThis[Symbol.for("timers")] ??= {count: 0});
const setTimeout = (...args) => (ownTimers.count++, globalThis.setTimeout(...args));
api.pageTimers = () => {
  const id = setTimeout(() => {});
  clearTimeout(id);
  return id - ownTimers.count;
};
api.error = (code, message, details) => ({wire: {code, message, details}});"""


def bundle(files: Iterable[str]) -> str:
    """An expression that adds these files to its world's `api`, and gives that."""
    sources = (_sources()[name] for name in sorted(files))
    return "\n".join([f"(() => {{{_PRELUDE}", *sources, "return api; })()"])


@functools.cache
def files_for(function: str) -> frozenset[str]:
    """The file that defines `api[function]`, and all that this file can reach."""
    homes, mentions = _names()
    found, wanted = set[str](), [function]
    while wanted:
        if (file := homes.get(wanted.pop())) and file not in found:
            found.add(file)
            wanted += mentions[file]
    return frozenset(found)


@functools.cache
def _names() -> tuple[dict[str, str], dict[str, list[str]]]:
    """The file that defines each name, and the names that each file mentions."""
    named = {file: _NAME.findall(source) for file, source in _sources().items()}
    homes = {name: file for file in named for name, is_defined in named[file] if is_defined}
    return homes, {file: [name for name, _ in named[file]] for file in named}


@functools.cache
def _sources() -> dict[str, str]:
    """With no comment lines and no indentation."""
    sources = {}
    for path in Path(__file__).parent.glob("*/*.js"):
        lines = map(str.lstrip, path.read_text("utf-8").split("\n"))
        sources[path.stem] = "\n".join(line for line in lines if line and line[:2] != "//")
    return sources
