"""Nothing is lost without a word: downloads, sign-in forms, duplicates, links not followed."""

import csv
import gzip
import json
from pathlib import Path

import pydantic
import pytest

from sketerm_async import FailedError, FetchOutcome, InvalidArgsError
from tests.crawler.sites import add_links, add_robots, linking, paths
from tests.loopback import Response

FORM = "<title>Welcome</title><form><input name=u><input type=password></form>"
LOGIN = {"headers": {"Authorization": "Bearer x"}}
STORY = " ".join(f"Sentence {n} tells of the harbour and its {n * 7} boats." for n in range(30))


def fates(path):
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {"/" + row["url"].split("/", 3)[3]: (row["fate"], row["reason"]) for row in rows}


@pytest.mark.parametrize("render", ["always", "never"])
async def test_each_download_is_whole_before_its_result(collect, site, tmp_path, render):
    data = bytes(range(256)) * 4096
    urls = [site.add(f"/{n}.zip", data, content_type="application/zip") for n in range(10)]
    cut = {"content_type": "application/zip", "headers": {"Content-Length": "9000000"}}
    urls.append(site.add("/cut.zip", lambda request: Response(iter([data]), **cut)))
    results = await collect(urls, download_dir=tmp_path, render=render, retries=0)
    assert results.pop("/cut.zip").outcome is FetchOutcome.NETWORK_ERROR
    assert {Path(result.download_path) for result in results.values()} == set(tmp_path.iterdir())
    assert [file.read_bytes() == data for file in tmp_path.iterdir()] == [True] * 10


async def test_a_bounce_is_a_failure_that_can_be_retried_and_a_run_of_them_stops(
    collect, site, tmp_path
):
    site.add("/gate", FORM)
    urls = [site.redirect(f"/{n}", f"/gate?next=/{n}") for n in range(30)]
    options = {"state_path": tmp_path / "state", "render": "never"}
    with pytest.raises(FailedError, match="in a row asked to sign in"):
        await collect(urls, **options)
    assert len(site.requests_to("/gate")) < 20
    for n in range(30):
        site.add(f"/{n}", f"<p>Page {n}")
    results = await collect(urls, retry_failed=True, **options)
    assert [result.ok for result in results.values()] == [True] * 30


@pytest.mark.parametrize("render", ["always", "never"])
async def test_a_page_past_the_limits_of_the_parser_fails_alone(collect, site, render):
    attributes = " ".join(f"a{n}" for n in range(1001))
    odd = site.add("/odd", f"<a href=/plain rel=nofollow {attributes}>Link</a>")
    results = await collect([odd, site.add("/plain", "<p>Text")], render=render)
    assert "limit of 1,000 attributes" in results["/odd"].error
    assert [results[path].ok for path in ("/odd", "/plain")] == [False, True]


async def test_what_is_and_is_not_a_bounce(collect, site):
    site.add("/accounts/login/", FORM)
    site.add("/sso/start", "<title>Acme</title><input name=email>")
    site.add("/docs/", f"<header>{FORM}</header><p>{STORY}")
    site.add("/guide", f"<title>Guide</title><header><input type=password></header><p>{STORY}")
    urls = [
        site.redirect("/orders", "/accounts/login/"),
        site.redirect("/reports", "/sso/start?redirect_uri=x"),
        site.add("/script", "<script>location = '/accounts/login/'</script>"),
        site.add("/in-place", "<title>Sign in</title><input type=password>"),
        site.redirect("/login", "/accounts/login/"),
        site.redirect("/docs", "/docs/"),
        site.redirect("/old-guide", "/guide"),
    ]
    results = await collect(urls, markdown=True, **LOGIN)
    bounced = {path for path, result in results.items() if result.outcome is FetchOutcome.SIGN_IN}
    assert bounced == {"/orders", "/reports", "/script", "/in-place"}
    assert len(results) == 7


async def test_a_crawl_with_a_login_does_not_log_out(collect, site):
    outs = ("/accounts/logout/", "/index.php?action=logout", "/users/sign_out", "/bye")
    links = linking(*outs, "/how-to-logout-safely", "/a") + "<a href=/bye> Log out (ann) </a>"
    url = site.add("/", links)
    site.add("/a", linking("/bye"))
    await collect(url, **LOGIN)
    assert sorted(paths(site)) == ["/", "/a", "/how-to-logout-safely"]
    assert "/bye" in await collect(url)


@pytest.mark.parametrize("render", ["always", "never"])
async def test_duplicates(collect, site, tmp_path, render):
    def page(text, canonical=None):
        head = f"<link rel=canonical href={canonical}>" if canonical else ""
        return f"<title>T</title>{head}<p>{text}"

    site.add("/q", lambda request: page(f"Query {sorted(request.query.items())}"))
    site.add("/story", page(STORY, "/story"))
    site.add("/print", page(f"Print view. {STORY}", "/story"))
    site.add("/copy", page(STORY))
    site.add("/part-2", page("Quite another text, under a wrong canonical URL.", "/story"))
    links = ("/print", "/q?a=1&b=2", "/q?b=2&a=1&utm_source=x", "/q?a=2", "/part-2", "/story")
    url = site.add("/", linking(*links, "/copy"))
    options = {"markdown": True, "render": render, "host_concurrency": 1}
    results = await collect(url, dedupe=True, report=tmp_path / "r.csv", **options)
    assert sorted(results) == ["/", "/part-2", "/q?a=1&b=2", "/q?a=2", "/story"]
    report = fates(tmp_path / "r.csv")
    assert report["/print"] == report["/copy"] == ("duplicate", site.url("/story"))
    assert len(await collect(url, **options)) == 8


async def test_a_duplicate_comes_back_when_its_original_changes(collect, site, tmp_path):
    url = add_links(site, {"/": ["/a", "/b"]})
    site.add("/a", STORY), site.add("/b", STORY)
    options = {"dedupe": True, "refresh": True, "state_path": tmp_path / "s", "render": "never"}
    options |= {"markdown": True, "host_concurrency": 1}
    assert sorted(await collect(url, **options)) == ["/", "/a"]
    site.add("/a", "<p>Now its own")
    results = await collect(url, **options)
    assert (results["/a"].change, results["/b"].change) == ("changed", "new")


async def test_noindex_and_nofollow_are_reported_and_obeyed_on_request(collect, site):
    url = site.add("/", linking("/a", "/b", "/c") + "<a rel='ugc nofollow' href=/ad>Ad</a>")
    site.add("/a", "<meta name=ROBOTS content='NOINDEX, follow'>" + linking("/from-a"))
    site.add("/b", linking("/from-b"), headers={"X-Robots-Tag": "nofollow"})
    site.add("/c", "<p>C", headers={"X-Robots-Tag": "otherbot: noindex, nofollow"})
    results = await collect(url, render="never")
    marks = {path: (r.noindex, r.nofollow) for path, r in results.items() if r.ok}
    assert [marks[p] for p in ("/a", "/b", "/c")] == [(True, False), (False, True), (False, False)]
    results = await collect(url, render="never", robots_meta=True)
    assert sorted(results) == ["/", "/a", "/b", "/c", "/from-a"]
    assert (results["/a"].outcome, results["/a"].html) == (FetchOutcome.ROBOTS, "")


async def test_a_wider_scope_takes_up_what_was_left_and_the_report_has_all(collect, site, tmp_path):
    add_robots(site, "User-agent: *\nDisallow: /private")
    url = add_links(site, {"/": ["/docs/a", "/docs/none", "/blog/b", "/private"], "/docs/a": []})
    site.add("/blog/b", "<p>B")
    options = {"state_path": tmp_path / "s", "report": tmp_path / "r.csv", "render": "never"}
    await collect(url, include=["/docs/*", "/private"], **options)
    assert fates(tmp_path / "r.csv") == {
        "/": ("new", ""),
        "/docs/a": ("new", ""),
        "/docs/none": ("http_error", "HTTP 404 Not Found"),
        "/private": ("robots", "robots.txt disallows this URL"),
        "/blog/b": ("not_followed", "include"),
    }
    assert list(await collect(url, **options)) == ["/blog/b"]


@pytest.mark.parametrize(
    ("start", "place", "robots"),
    [
        ("/", "/sitemap_index.xml", ""),
        ("/en/latest/", "/en/latest/sitemap.xml", ""),
        ("/", "/maps/all.xml", "sitemap: /maps/all.xml"),
    ],
)
async def test_sitemaps_are_found_and_read_as_sites_serve_them(collect, site, start, place, robots):
    add_robots(site, robots)
    site.fallback = Response("<!doctype html><p>An application")
    locs = (site.url("/a?x=1&y=2"), f"<![CDATA[{site.url('/b?x=1&y=2')}]]>", "/c?x=1&amp;y=2")
    urls = "".join(f"<url><loc>{loc}</loc></url>" for loc in locs)
    xml = f"<b>Warning</b>: x\n<?xml version='1.0'?><urlset>{urls}</urlset>done"
    body = gzip.compress(xml.encode()) + b"<!-- cached -->"
    site.add(place, body, content_type="application/gzip")
    results = await collect(site.url(start), sitemaps=True, render="never")
    assert set(results) == {start, "/a?x=1&y=2", "/b?x=1&y=2", "/c?x=1&y=2"}
    assert not collect.statistics.failures


class Item(pydantic.BaseModel):
    name: str
    size: int


async def test_a_handlers_models_are_data_and_its_list_is_rows(collect, site, tmp_path):
    async def handler(page, visit):
        return [Item(name="a", size=1), {"name": "b", "colour": "red"}]

    url = site.add("/", "<title>T</title>Text")
    await collect(url, handler=handler, output=tmp_path / "p.jsonl", fields=["title", "data"])
    data = [{"name": "a", "size": 1}, {"name": "b", "colour": "red"}]
    assert json.loads((tmp_path / "p.jsonl").read_text()) == {"title": "T", "data": data}
    await collect(url, handler=handler, output=tmp_path / "r.csv", rows="records")
    assert (tmp_path / "r.csv").read_text("utf-8-sig").splitlines() == [
        "name,size,colour,_page,_change,_problems,_format_version",
        f'"a",1,"","{url}","new","",1',
        f'"b","","red","{url}","new","",1',
    ]
    with pytest.raises(InvalidArgsError, match="'titel' is no field"):
        await collect(url, fields=["titel"])


@pytest.mark.parametrize("render", ["always", "never"])
async def test_chunks_of_a_selected_part(collect, site, render):
    url = site.add("/", "<p>No content here" + linking("/a"))
    site.add("/a", "<p>Outside<div id=c><h1 id=one>One</h1><p>First<h2 id=two>Two</h2><p>Second")
    results = await collect(url, markdown=True, chunks=100, content_selector="#c", render=render)
    assert results["/"].warnings == ("the page is empty",)
    named = ("markdown", "headings", "url")
    assert [{name: each[name] for name in named} for each in results["/a"].records] == [
        {"markdown": "# One\n\nFirst", "headings": ["One"], "url": site.url("/a#one")},
        {"markdown": "## Two\n\nSecond", "headings": ["One", "Two"], "url": site.url("/a#two")},
    ]
