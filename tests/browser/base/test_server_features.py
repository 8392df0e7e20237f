"""What Sketerm's wire offers around an open, a close and a start."""

import json
import sys

import pytest

from sketerm_async import (
    InvalidArgsError,
    NetworkPolicy,
    ServerExitedError,
    UnavailableError,
    open_browser,
)
from sketerm_async.testing import ScriptedSketerm


async def test_an_open_brings_its_first_snapshot(any_browser, site):
    url = site.add("/", "<button onclick='document.title = 1'>Go</button>")
    page = await any_browser.new_page(url, snapshot=True)
    assert page.snapshot_error is None
    await page.click(page.first_snapshot.find("Go", role="button"))
    await page.wait_for(title="1")
    plain = await any_browser.new_page(url)
    assert (plain.first_snapshot, plain.snapshot_error) == (None, None)


async def test_the_first_snapshot_takes_no_call_of_its_own():
    server = ScriptedSketerm()
    async with server.connect() as browser:
        page = await browser.new_page(server.url, snapshot=True)
    assert page.first_snapshot.nodes
    assert not server.calls_to("web_snapshot")


async def test_a_long_first_snapshot_is_whole(any_browser, site):
    links = "".join(f"<a href=/{n}>Link number {n}</a>" for n in range(1500))
    page = await any_browser.new_page(site.add("/", links), snapshot=True)
    assert len(page.first_snapshot.find_all(role="link")) == 1500


async def test_a_slow_open_gives_a_live_page_and_the_reason(any_browser, site):
    gate = site.gate("/slow")
    page = await any_browser.new_page(gate.url, snapshot=True, timeout=0.5)
    assert (page.first_snapshot, page.snapshot_error) == (None, "the page was still loading")
    assert (await page.goto(site.add("/", "<title>Here</title>"))).ok
    dropped = await any_browser.new_page(site.add("/drop", lambda request: None), snapshot=True)
    assert (dropped.first_snapshot, dropped.snapshot_error) == (None, dropped.navigation.cause)


async def test_a_close_names_the_only_page_left(any_browser):
    first, second, third = [await any_browser.new_page() for _ in range(3)]
    closes = [await page.aclose() for page in (third, second, first)]
    assert [each.current for each in closes] == [None, first.handle, None]


async def test_the_console_can_be_limited_to_the_newest(any_browser, site):
    logging = "<script>for (const n of [1, 2, 3, 4]) console.log(n)</script>"
    page = await any_browser.new_page(site.add("/", logging))
    log = await page.console(limit=3)
    assert ([each.text for each in log], log.dropped) == (["2", "3", "4"], 1)
    with pytest.raises(InvalidArgsError, match="limit"):
        await page.console(limit=0)


async def test_capabilities_are_typed(any_browser):
    report = await any_browser.capabilities()
    assert (report.web_policy_ack, report.web_print_pdf_css_page) == (True, True)
    assert report.web_route_exit
    assert "direct" in report.route_exit_kinds


async def test_a_policy_says_whether_it_is_durable():
    server = ScriptedSketerm()
    async with server.connect() as browser:
        page = await browser.new_page(server.url, policy=NetworkPolicy(max_requests=5))
        server.answer("web_policy", {"durable": True})
        assert [(await page.policy.status()).durable for _ in range(2)] == [True, False]


@pytest.mark.parametrize("has_it", [True, False])
async def test_css_page_size_goes_only_to_a_server_that_has_it(has_it, tmp_path):
    server = ScriptedSketerm(capabilities={"web_print_pdf_css_page": has_it})
    async with server.connect() as browser, browser.open_page(server.url) as page:
        await page.pdf(tmp_path / "plain.pdf")
        if not has_it:
            with pytest.raises(UnavailableError, match="css_page_size"):
                await page.pdf(tmp_path / "asked.pdf", css_page_size=True)
    (call,) = server.calls_to("web_print_pdf")
    assert ("css_page_size" in call.arguments) == has_it


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "--tools browser,core"),
        ({"tools": ["browser", "files"], "server_args": ["-v"]}, "--tools browser,files -v"),
        ({"tools": []}, ""),
    ],
)
async def test_tool_groups_and_flags_reach_a_sketerm(options, words, tmp_path):
    program, heard = tmp_path / "sketerm", tmp_path / "heard"
    program.write_text(
        f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv[1:], open({str(heard)!r}, 'w'))"
    )
    program.chmod(0o755)
    with pytest.raises(ServerExitedError):
        await open_browser(backend="sketerm", executable=program, **options).__aenter__()
    assert json.loads(heard.read_text()) == ["mcp", "--structured", *words.split()]
    with pytest.raises(InvalidArgsError, match="list of strings"):
        await open_browser(tools="browser").__aenter__()
