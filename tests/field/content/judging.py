"""Crawls an application's known pages, today and a day later, and adds up the verdicts."""

import contextlib
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from sketerm_async import crawl
from tests.field.content.authored import judged

TOMORROW = """{
  const Today = Date, day = 25 * 3600 * 1000;
  globalThis.Date = class extends Today {
    constructor(...given) { given.length ? super(...given) : super(Today.now() + day) }
    static now() { return Today.now() + day }
  };
}"""


class Score(NamedTuple):
    pages: int
    in_order: float
    lost: list
    furniture: float
    commonest: list
    changed: list


@contextlib.contextmanager
def _with_own_clock(application, folder, count, clock):
    """The application's servers read the time from `clock`, if they ask the C library."""
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    faked |= {"FAKETIME_NO_CACHE": "1", "DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}
    clock.write_text("+0")
    with contextlib.ExitStack() as running:
        with mock.patch.dict(os.environ, faked):
            known = running.enter_context(application(folder, count))
        yield known


async def _read(urls, **options):
    async with crawl(urls, max_depth=0, **options) as results:
        found = {result.url: result async for result in results}
    failed = [found[url] for url in urls if not found[url].ok]
    assert not failed, failed
    return [found[url].markdown for url in urls]


async def score(application, folder, count):
    (home := folder / "application").mkdir()
    with _with_own_clock(application, home, count, clock := folder / "clock") as known:
        urls = [page.url for page in known]
        today = await _read(urls)
        clock.write_text("+25h")
        tomorrow = (await _read(urls[::-1], init_scripts=[TOMORROW]))[::-1]
    verdicts = list(map(judged, known, today))
    furniture = sum((each.furniture for each in verdicts), Counter())
    return Score(
        len(known),
        sum(each.in_order for each in verdicts) / sum(each.authored for each in verdicts),
        [(url, text) for url, each in zip(urls, verdicts, strict=True) for text in each.lost],
        furniture.total() / sum(each.output for each in verdicts),
        furniture.most_common(12),
        [
            (url, sorted(set(before.splitlines()) ^ set(after.splitlines())))
            for url, before, after in zip(urls, today, tomorrow, strict=True)
            if before != after
        ],
    )
