"""Skipped types, URL patterns and filter lists, none of which needs a policy."""

import base64
import gzip

import pytest

from sketerm_async import InvalidArgsError, IOFailedError, UnavailableError
from sketerm_async._wire.arguments.tabs import ResourceArguments
from tests.engine.policy.support import FETCH, only

RICH = """<style>@font-face { font-family: f; src: url(/font) } p { font-family: f }</style>
<p>Text</p><img src=/image><video src=/media></video><script src=/script></script>"""
RULES = (
    "[Adblock Plus 2.0]\n! A comment\n##.banner\n/ads/*$script\n@@/ads/kept.js\n||ads.localhost^\n"
)


def paths(site):
    return {request.path for request in site.requests} - {"/favicon.ico"}


async def test_skipped_types_are_not_loaded_in_any_frame(browser, site, other_site):
    other_site.add("/", RICH)
    site.add("/", f"{RICH}<iframe src={other_site.url(host='localhost')}></iframe>")
    skip = ["image", "font", "media"]
    async with browser.open_page(
        site.url(), skip_resources=skip, wait_until="network_idle"
    ) as page:
        assert paths(site) == paths(other_site) == {"/", "/script"}
        assert not page.policy.is_active
        async with browser.open_page(site.url()):
            for path in ("/image", "/font", "/media"):
                await site.requested(path)


async def test_url_patterns(browser, site):
    site.add("/", "<script src=/ads/a.js></script><script src=/b.js></script>")
    async with browser.open_page(site.url(), block_urls=["*://*:*/ads/*", " "]):
        assert paths(site) == {"/", "/b.js"}
    for bad in ("ads", "*://[/*"):
        with pytest.raises(InvalidArgsError, match="block_urls"):
            await browser.new_page(block_urls=[bad])
    assert await browser.pages() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_filter_list(browser, site, tmp_path, encoding):
    (rules := tmp_path / "list.txt").write_text(RULES, encoding, newline="\r\n")
    (hosts := tmp_path / "hosts").write_text("127.0.0.1 localhost\n0.0.0.0 SPY.localhost # x\n")
    urls = ["/ads/a.js", "/ads/kept.js", site.url("/own.js", "localhost")]
    urls += [site.url("/far.js", host) for host in ("x.ads.localhost", "spy.localhost")]
    site.add("/", "<img src=/ads/a.png>" + "".join(f"<script src={u}></script>" for u in urls))
    async with browser.open_page(site.url(), filter_lists=[rules, hosts]):
        assert paths(site) == {"/", "/ads/kept.js", "/ads/a.png", "/own.js"}


async def test_a_rule_goes_by_the_frame_that_asks(browser, site, tmp_path):
    (rules := tmp_path / "list.txt").write_text(
        "/own.js$domain=a.localhost\n/far.js$third-party\n/any.js\n@@||b.localhost^$document"
    )
    for name in ("top", "a", "b"):
        scripts = "".join(f"<script src=/{name}/{each}.js></script>" for each in ("own", "far"))
        site.add(
            f"/{name}", f"{scripts}<iframe srcdoc='<script src=/{name}/any.js></script>'></iframe>"
        )
    frames = [site.url("/top"), site.url("/a", "a.localhost"), site.url("/b", "b.localhost")]
    site.add("/", "".join(f"<iframe src={url}></iframe>" for url in frames))
    async with browser.open_page(site.url(), filter_lists=[rules]):
        loaded = {path for path in paths(site) if path.endswith(".js")}
    assert loaded == {
        "/top/own.js",
        "/top/far.js",
        "/a/far.js",
        "/b/own.js",
        "/b/far.js",
        "/b/any.js",
    }


async def test_a_list_blocks_a_navigation_by_its_host_or_with_document(browser, site, tmp_path):
    (rules := tmp_path / "list.txt").write_text("||bad.localhost^\n/trap$document\n/banner")
    async with browser.open_page(site.add("/banner"), filter_lists=[rules]) as page:
        assert page.navigation.ok
        for url in (site.url("/x", "bad.localhost"), site.redirect("/moved", "/trap")):
            assert (await page.goto(url)).blocked_reason == "filter_list"
    assert paths(site) == {"/banner", "/moved"}


async def test_a_policy_switches_the_lists_and_does_not_count_them(browser, site, tmp_path):
    (rules := tmp_path / "list.txt").write_text("/tracker?\n")
    policy = only(site, block_ads=False)
    async with browser.open_page(site.add("/"), policy=policy, filter_lists=[rules]) as page:
        assert await page.evaluate(FETCH, "/tracker?1") == 404
        await page.policy.tighten(block_ads=True)
        assert await page.evaluate(FETCH, "/tracker?2") == "failed"
        assert (await page.policy.status()).denied == {}


async def test_a_list_that_is_none_opens_nothing(browser, tmp_path):
    with pytest.raises(IOFailedError, match="missing"):
        await browser.new_page(filter_lists=[tmp_path / "missing"])
    for number, data in enumerate((b"", b"<!DOCTYPE html><p>Not found", gzip.compress(b"||a^"))):
        (path := tmp_path / str(number)).write_bytes(data)
        with pytest.raises(InvalidArgsError, match=str(path)):
            await browser.new_page(filter_lists=[path])


async def test_a_server_that_cannot_block_says_so(plain_browser):
    with pytest.raises(UnavailableError, match="skip_resources"):
        await plain_browser.new_page(skip_resources=["image"])


async def test_a_resource_comes_as_bytes_under_the_page_s_policy(browser, site, other_site):
    packed = gzip.compress(b"<urlset/>" * 99)
    site.add("/map.gz", packed, content_type="application/gzip")
    site.add("/zipped", packed, headers={"Content-Encoding": "gzip"})
    async with browser.open_page(site.add("/"), policy=only(site)) as page:

        async def fetch(url, limit=10_000):
            facts = (await page._core.call(ResourceArguments(url=url, max_bytes=limit))).facts
            load, body = facts["resource"], base64.b64decode(facts["body"])
            return load["outcome"], load.get("status"), body, facts["truncated"]

        assert await fetch(site.redirect("/moved", "/map.gz")) == ("page", 200, packed, False)
        assert await fetch(site.url("/zipped"), 9) == ("page", 200, b"<urlset/>", True)
        assert await fetch(site.add("/no", status=503)) == ("http_error", 503, b"", False)
        assert page.url == site.url()
        assert (await fetch(site.redirect("/away", other_site.url())))[0] == "blocked"
    assert other_site.requests == []
