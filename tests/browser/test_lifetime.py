"""Who may open and close a browser, and what is left afterwards."""

import contextlib
import gc
import logging
import os
import signal
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from sketerm_async import (
    Page,
    PageClosedError,
    ServerExitedError,
    UnavailableError,
    connect,
    open_browser,
    start_browser,
)
from sketerm_async.testing import ScriptedSketerm
from tests.cli.running import started
from tests.leaks import Baseline, eventually, running, runtime_dir, tree

PROGRAM = (sys.executable, Path(__file__).with_name("holds_a_page.py"))


async def test_s1_only_the_siblings_error_comes_out(browser, site, caplog):
    slow = site.gate("/slow", "late")
    page = await browser.new_page(site.add("/", "x"))

    async def sibling():
        await slow.reached()
        raise ValueError("mine")

    async def both():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(page.evaluate, "fetch('/slow').then(r => r.text())")
            tasks.start_soon(sibling)

    with caplog.at_level(logging.WARNING):
        with pytest.RaisesGroup(ValueError):
            await both()
        slow.open()
        assert await page.evaluate("fetch('/slow').then(r => r.text())") == "late"
    assert caplog.records == []


@pytest.mark.parametrize("how", ["directly", "stack", "inside"])
async def test_s3_another_task_closes_it_twice(how):
    baseline = Baseline()
    async with contextlib.AsyncExitStack() as stack:
        if how == "directly":
            browser = await start_browser()
        else:
            browser = await stack.enter_async_context(open_browser())
        page = await browser.new_page()
        processes = tree(browser.pid)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(stack.aclose if how == "stack" else browser.aclose)
            tasks.start_soon(browser.aclose)
        assert not any(process.is_running() for process in processes)
        assert (browser.is_alive, page.is_closed) == (False, True)
        with pytest.raises(ServerExitedError, match="closed"):
            await page.evaluate("1")
        assert (await page.aclose()).already_gone
    await baseline.assert_restored()


async def test_it_outlives_the_task_that_started_it():
    browsers = []

    async def start():
        browsers.append(await start_browser())
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(start)
    async with browsers[0] as browser, browser.open_page() as page:
        assert await page.evaluate("1") == 1


async def test_it_ends_with_the_task_group_it_was_given():
    baseline = Baseline()
    async with anyio.create_task_group() as tasks:
        browser = await start_browser(tasks)
        await browser.new_page()
        tasks.cancel_scope.cancel()
    assert not browser.is_alive
    await baseline.assert_restored()


async def test_it_ends_with_its_event_loop_if_nobody_closes_it(anyio_backend_name):
    async def forget():
        browser = await start_browser()
        await browser.new_page()
        return tree(browser.pid), runtime_dir(browser.pid)

    processes, folder = await anyio.to_thread.run_sync(
        lambda: anyio.run(forget, backend=anyio_backend_name)
    )
    assert not any(process.is_running() for process in processes)
    assert not folder.exists()


async def test_s4_an_error_comes_out_as_itself():
    error = ValueError("mine")
    try:
        async with open_browser() as browser, browser.open_context() as group, group.open_page():
            raise error
    except ValueError as caught:
        seen = caught
    assert seen is error


@pytest.mark.parametrize("noticed", [True, False])
async def test_s4_a_failure_of_the_reader_comes_out_as_itself(noticed):
    async def use(transport):
        async with connect(transport) as browser:
            await browser.pages()
            transport._incoming.error = ZeroDivisionError()
            transport._incoming.writable = False
            transport._incoming.changed.notify()
            await anyio.wait_all_tasks_blocked()
            if noticed:
                await browser.pages()

    async with ScriptedSketerm().serve() as transport:
        with pytest.raises(ZeroDivisionError):
            await use(transport)


async def test_a_page_closes_while_calls_on_it_hang(any_browser, site):
    page = await any_browser.new_page(site.add("/", "x"))
    failures = []

    async def hang():
        with pytest.raises(PageClosedError) as raised:
            await page.evaluate("fetch('/begun'), new Promise(() => {})", timeout=600)
        failures.append(raised.value)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(hang)
        tasks.start_soon(hang)
        await site.requested("/begun")
        result = await page.aclose()
    assert len(failures) == 2
    assert (result.already_gone, result.remaining) == (False, 0)
    assert await page.aclose() is result


async def test_s10_rounds_leave_no_process_zombie_or_directory():
    baseline = Baseline()
    for _ in range(10):
        async with open_browser() as browser, browser.open_page():
            processes, folder = tree(browser.pid), runtime_dir(browser.pid)
        assert not any(process.is_running() for process in processes)
        assert not folder.exists()
    await baseline.assert_restored()


async def test_closed_pages_are_not_kept(browser):
    def count():
        gc.collect()
        return sum(type(each) is Page for each in gc.get_objects())

    before = count()
    for _ in range(5):
        await (await browser.new_page()).aclose()
    assert count() <= before + 1


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
async def test_s10_the_tree_goes_when_python_is_killed(anyio_backend_name, site, number):
    url = site.gate("/never").url
    async with started(anyio_backend_name, url, command=PROGRAM) as child:
        pid = int(await child.wait_for_stdout(""))
        await site.requested("/never")
        processes, folder = tree(pid), runtime_dir(pid)
        child.send_signal(number)
        await eventually(lambda: not running(processes))
    assert not folder.exists()


async def test_s11_ctrl_c_lets_cleanup_use_the_browser(anyio_backend_name, site):
    url = site.gate("/never").url
    async with started(anyio_backend_name, url, command=PROGRAM) as child:
        pid = int(await child.wait_for_stdout(""))
        await site.requested("/never")
        processes = tree(pid)
        os.killpg(child.pid, signal.SIGINT)
        finished = await child.finished()
    assert finished.stdout.splitlines()[1:] == ["saved 42", "interrupted"]
    assert finished.stderr == ""
    assert not any(process.is_running() for process in processes)


async def test_a_missing_chromium_says_how_to_get_one():
    async with open_browser(env={"SKETERM_CHROMIUM": "/no/chromium"}) as browser:
        assert not (await browser.capabilities()).web
        with pytest.raises(UnavailableError, match=r"SKETERM_CHROMIUM.*install-browser"):
            await browser.new_page()


async def test_a_sandbox_that_cannot_start_says_what_to_do(tmp_path):
    chromium = tmp_path / "chromium"
    chromium.write_text("#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2\nexit 1\n")
    chromium.chmod(0o755)
    async with open_browser(executable=chromium) as browser:
        with pytest.raises(UnavailableError, match="sandbox=False"):
            await browser.new_page()
        assert psutil.Process(browser.pid).children() == []
