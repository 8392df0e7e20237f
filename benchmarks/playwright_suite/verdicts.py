"""A pytest plugin: a time limit for each test, and its verdict as a line of JSON.

A verdict is "passed", "wording" (only the text of an error differs), "missing" (the test used
something with no counterpart), "failed" or "skipped".
"""

import asyncio
import functools
import gc
import inspect
import json
import os
import re
import time
from pathlib import Path

import pytest
from playwright.async_api import Browser
from playwright.async_api.common import Log, NoCounterpart, Wording

TEST_SECONDS = 15
# It aims at a port that the suite does not serve.
LEFT_OUT = ("test_goto_should_fail_when_main_resources_failed_to_load",)


def compare_wording(pattern, error):
    text = "".join(str(error))
    if not re.search(pattern, text):
        Log.wording.append([str(pattern)[:120], text[:200]])
    return True


def pytest_configure():
    """Make `pytest.raises` note a message that does not match, in place of failing."""
    raises = pytest.raises

    class Raises:
        def __init__(self, kind, match):
            self._inner, self._match = raises(kind), match

        def __enter__(self):
            return self._inner.__enter__()

        def __exit__(self, kind, error, traceback):
            caught = self._inner.__exit__(kind, error, traceback)
            return caught and compare_wording(self._match, error)

    def lenient(kind, *args, match=None, **options):
        return Raises(kind, match) if match else raises(kind, *args, **options)

    pytest.raises = lenient
    pytest.ExceptionInfo.__str__ = lambda info: Wording(repr(info))
    pytest.ExceptionInfo.match = lambda info, pattern: compare_wording(pattern, info.value)


@pytest.fixture(autouse=True)
async def leftovers():
    """Close the contexts of a test that stopped half way."""
    yield
    for browser in Browser.all:
        if browser.is_connected():
            for context in list(browser.contexts):
                await context.close()


def name_of(item):
    return item.nodeid.split("/")[-1]


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.originalname not in LEFT_OUT]
    if only := os.environ.get("ONLY"):
        wanted = set(Path(only).read_text().splitlines())
        items[:] = [item for item in items if name_of(item) in wanted]


def time_limited(test):
    """The test, ended at its time limit, or as soon as any task meets a missing feature."""

    @functools.wraps(test)
    async def limited(*args, **fixtures):
        Log.blocked = asyncio.Event()
        running = asyncio.ensure_future(test(*args, **fixtures))
        blocked = asyncio.ensure_future(Log.blocked.wait())
        deadline = time.monotonic() + TEST_SECONDS
        # In short waits: the suite's server ends futures from its thread, which wakes no loop.
        while not (running.done() or blocked.done()) and time.monotonic() < deadline:
            await asyncio.wait([running, blocked], timeout=0.1, return_when="FIRST_COMPLETED")
        blocked.cancel()
        if running.done():
            return running.result()
        line = running.get_stack()[0].f_lineno
        running.cancel()
        await asyncio.wait([running], timeout=5)
        raise RuntimeError(f"HANG at line {line}")

    return limited


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item):
    if inspect.iscoroutinefunction(item.obj):
        item.obj = time_limited(item.obj)
    return (yield)


def kind_of(verdict):
    if "skipped" in verdict:
        return "skipped"
    if Log.missing:
        return "missing"
    if "error" in verdict:
        return "failed"
    return "wording" if Log.wording else "passed"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    Log.reset()
    item.verdict, start = {}, time.monotonic()
    result = yield
    row = {
        "test": name_of(item),
        "kind": kind_of(item.verdict),
        "missing": Log.missing[:1],
        "wording": Log.wording,
        "background": Log.background[:2],
        "seconds": round(time.monotonic() - start, 2),
        **item.verdict,
    }
    with Path(os.environ["RESULTS"]).open("a") as results:
        print(json.dumps(row), file=results)
    return result


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
def pytest_report_with_no_collection():
    """On Python 3.11 a finalizer that logs while pytest parses a source file ends the run."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.enable()


def pytest_runtest_makereport(item, call):
    raised = call.excinfo
    if not raised:
        return
    if raised.errisinstance(pytest.skip.Exception):
        item.verdict["skipped"] = True
    elif raised.errisinstance(NoCounterpart) and not Log.missing:
        Log.missing.append(str(raised.value))
    elif "error" not in item.verdict:
        lines = [entry for entry in raised.traceback if "/async/test_" in str(entry.path)]
        item.verdict["error"] = f"{call.when} {raised.typename}: {''.join(str(raised.value))[:420]}"
        item.verdict["line"] = lines[-1].lineno + 1 if lines else 0
