"""Each option is declared once, and its check, its wire argument and its flag follow."""

import click
import msgspec
import pytest

from sketerm_async import (
    InvalidArgsError,
    NetworkPolicy,
    Outcome,
    open_browser,
    open_pool,
)
from sketerm_async._browser.base.page_options import PAGE_OPTIONS
from sketerm_async._browser.browser_options import BROWSER_OPTIONS
from sketerm_async._cli.main import cli
from sketerm_async._wire.arguments.opening import OpenArguments
from tests.cli.running import on_asyncio, sketerm


@pytest.mark.parametrize("name", PAGE_OPTIONS.rules)
async def test_every_page_option_refuses_a_value_of_the_wrong_kind(browser, name):
    with pytest.raises(InvalidArgsError):
        await browser.new_page(**{name: object()})
    assert await browser.pages() == []


@pytest.mark.parametrize("name", BROWSER_OPTIONS.rules)
async def test_every_browser_option_refuses_a_value_of_the_wrong_kind(name):
    with pytest.raises(InvalidArgsError, match=name):
        async with open_browser(**{name: object()}):
            pass


async def test_text_is_not_a_truth_value(browser):
    for opening in (browser.open_page, browser.open_context, open_pool):
        with pytest.raises(InvalidArgsError, match="ephemeral must be True or False, not 'false'"):
            async with opening(ephemeral="false"):
                pass


def test_an_option_that_is_sent_by_name_is_an_argument_of_the_wire():
    plain = {name for name, rule in PAGE_OPTIONS.rules.items() if rule.send is True}
    assert plain <= {field.name for field in msgspec.structs.fields(OpenArguments)}


@pytest.mark.parametrize("command", ["read", "snapshot", "screenshot", "pdf", "crawl"])
def test_a_command_that_loads_pages_has_a_flag_for_each_option(command):
    parameters = cli.get_command(click.Context(cli), command).params
    flags = {flag.removeprefix("--").removeprefix("no-") for p in parameters for flag in p.opts}
    rules = {**BROWSER_OPTIONS.rules, **PAGE_OPTIONS.rules}
    wanted = {name.replace("_", "-") for name, rule in rules.items() if rule.flag}
    is_pooled = command in ("read", "crawl")
    assert wanted - flags == ({"record-har", "record-har-credentials"} if is_pooled else set())


async def test_none_never_loosens_what_is_inherited(browser, site, other_site):
    options = {
        "policy": NetworkPolicy(allow_hosts=["localhost"], allow_private_addresses=True),
        "headers": {"X-Key": "1"},
    }
    nothing = dict.fromkeys(PAGE_OPTIONS.rules)
    forbidden, allowed = other_site.add("/", "no"), site.url("/", host="localhost")
    site.add("/", "yes")
    async with browser.open_context(**options) as context:
        page = await context.new_page(allowed, **nothing)
        assert (await page.goto(forbidden)).outcome is Outcome.BLOCKED
    async with open_pool(**options) as pool:
        assert (await pool.fetch(forbidden, **nothing)).outcome == "blocked"
        assert (await pool.fetch(allowed, **nothing)).ok
    assert other_site.requests == []
    assert [request.headers["x-key"] for request in site.requests_to("/")] == ["1", "1"]


@on_asyncio
async def test_flags_reach_the_page(site, tmp_path):
    url = site.add("/", "<p id=p></p><script>p.textContent = navigator.language</script>")
    (tmp_path / "headers").write_bytes(b"\xef\xbb\xbfAuthorization: Bearer a:b\r\n\r\nX-B:2\r\n")
    flags = ["--locale", "de-DE", "--header", "X-A: 1", "--header", f"@{tmp_path}/headers"]
    done = await sketerm("read", url, "--format", "text", *flags)
    assert (done.status, done.stdout.strip()) == (0, "de-DE")
    await sketerm("read", url, env={"SKETERM_HEADERS": "X-C: 3 4\nX-D: 5"})
    first, second = (request.headers for request in site.requests_to("/"))
    assert (first["authorization"], first["x-a"], first["x-b"]) == ("Bearer a:b", "1", "2")
    assert (second["x-c"], second["x-d"]) == ("3 4", "5")
    done = await sketerm("read", url, "--header", "s3cret")
    assert (done.status, "s3cret" in done.stderr) == (2, False)


@on_asyncio
@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("--header", "\r\n", "holds no header"),
        ("--http-credentials", "https://al:x@s3cret/y@a.test", "%2F"),
    ],
)
async def test_a_file_of_secrets_that_would_be_misread(site, tmp_path, flag, text, cause):
    (tmp_path / "secret").write_text(text)
    done = await sketerm("read", site.add("/", "Hi"), flag, f"@{tmp_path}/secret")
    assert (done.status, cause in done.stderr, "s3cret" in done.stderr) == (2, True, False)


@on_asyncio
async def test_browse_offers_no_flag_that_it_cannot_honour():
    unusable = ["--record-har", "--cdp-url", "--ephemeral", "--keep-session-cookies"]
    offered = (await sketerm("browse", "--help")).stdout
    assert "--replay-har" in offered
    assert [flag for flag in unusable if flag in offered] == []


@on_asyncio
async def test_browse_exports_a_cookie_as_the_site_left_it(site, tmp_path):
    url = site.add("/", "<script>document.cookie = 'id=new'</script>")
    before, after = tmp_path / "before.txt", tmp_path / "after.txt"
    before.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\told\n")
    await sketerm("browse", url, "--storage-state", before, "--export-cookies", after)
    assert site.requests_to("/")[0].headers["cookie"] == "id=old"
    assert after.read_text().endswith("\tid\tnew\n")
