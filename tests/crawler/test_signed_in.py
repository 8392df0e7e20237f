"""A crawl with a login changes nothing, and shows the login to nobody."""

import gzip

import pytest

from sketerm_async import FetchOutcome
from tests.crawler.sites import add_robots, linking, paths
from tests.crawler.test_accounting import fates
from tests.secrets.test_outputs import FORMS, TOKEN

LOGIN = {"headers": {"X-Api-Key": TOKEN}, "render": "never"}
ACTIONS = [
    *("/items/7/delete", "/items/delete/7", "/items/7/remove/", "/cart/remove-item?id=3"),
    *("/admin.php?action=trash&post=1", "/deleteUser.do?id=4", "/orders/12/cancel", "/?del=3"),
    *("/issues/3/close", "/edit.php?id=1&_wpnonce=ab12", "/shop?add-to-cart=9", "/unsubscribe"),
    *("/beitrag/5/l%C3%B6schen", "/notifications/mark-all-read", "/users/3/toggle_admin"),
    *("/doku.php?do=admin&sectok=ab12", "/x?_token=ab12", "/x?__RequestVerificationToken=ab12"),
    "/x?form_key=ab12",
]
SAYING = [
    "<a href=/x/1>Delete</a>",
    "<a href=/x/2 aria-label='Remove item'>×</a>",
    "<a href=/x/3 data-method=delete>Bin</a>",
    "<a href=/x/4 onclick='return confirm(1)'>Go</a>",
    "<a href=/x/5><img alt=Supprimer></a>",
    "<a href=/x/6><i class='fa fa-trash-o'></i></a>",
    "<a href=/x/7><svg><use xlink:href='/icons.svg#trash'/></svg></a>",
    "<a href=/x/8><img src=/themes/b_drop.png></a>",
    "<a href=/x/9><span class=material-icons>delete_forever</span></a>",
    "<a href=/x/10>🗑️</a>",
    "<a href=/x/11 class='btn btn-outline-danger'>Go</a>",
    "<a href=/x/12 data-bs-title=Deactivate><i class=icon></i></a>",
    "<a href=/x/13 data-ajax-method=POST>Go</a>",
]
BACK = """<a href=/items/7>Cancel</a> <a href=/items/7><i class="fa fa-eye"></i></a>
<a href=/model/3><img src=/trash-can.jpg></a> <a href=/followers><i class=fa-trash></i> Bins</a>"""
PAGES = [
    *("/docs/how-to-delete-a-project", "/archive/2024", "/watch?v=3", "/search?q=delete"),
    *("/deleted-items", "/followers", "/delivery", "/items/7", "/docs/delete.html", "/model/3"),
    *("/list?page_token=ab12", "/list?platform_key=linux"),
]


async def test_links_that_say_they_change_something_are_left_and_listed(collect, site, tmp_path):
    site.fallback = lambda request: f"<p>{request.path}"
    site.redirect("/short", "/items/8/delete")
    url = site.add("/", linking(*ACTIONS, *PAGES, "/short") + "".join(SAYING) + BACK)
    results = await collect(url, report=tmp_path / "r.csv", **LOGIN)
    assert sorted(results) == sorted(["/", "/short", *PAGES])
    assert len(paths(site)) == len(results)
    left = [fate for fate in fates(tmp_path / "r.csv").values() if fate[0] == "not_followed"]
    assert left == [("not_followed", "changes_state")] * (len(ACTIONS) + len(SAYING))
    assert (tmp_path / "r.csv").read_text().count("=ab12") == 1
    assert "/items/7/delete" in await collect(url, render="never")


async def test_a_wiki_page_may_be_named_like_an_action(collect, site):
    site.fallback = lambda request: f"<p>{request.path}"
    pages = "<a href=/doku.php?id=start>start</a> <a href=/index.php?title=Run>Run</a>"
    actions = "<a href=/job?id=7>Start</a> <a href='/vm?id=stop&n=7'>Stop</a>"
    results = await collect(site.add("/", pages + actions), **LOGIN)
    assert sorted(path.partition("?")[0] for path in results) == ["/", "/doku.php", "/index.php"]


@pytest.mark.parametrize("render", ["always", "never"])
async def test_other_hosts_get_no_login(collect, site, other_site, render):
    other_site.add("/a", "<p>A")
    other_site.add("/c", "<p>C")
    site.redirect("/away", other_site.url("/c"))
    url = site.add("/", linking(other_site.url("/a"), "/away"))
    headers = {"Authorization": f"Bearer {TOKEN}", "Cookie": "sid=1", "X-Team": "blue"}
    options = {"scope": "any", "render": render}
    await collect(url, headers=headers, **options)
    assert site.requests_to("/away")[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert other_site.requests_to("/c")[0].headers["x-team"] == "blue"
    assert not [r for r in other_site.requests if {"authorization", "cookie"} & r.headers.keys()]
    other_site.requests.clear()
    await collect(url, headers=headers, header_hosts=[f"127.0.0.1:{other_site.port}"], **options)
    assert "authorization" in other_site.requests_to("/a")[0].headers


@pytest.mark.parametrize("name", ["o.jsonl", "o.csv", "o.warc.gz", "o", "rows.jsonl"])
async def test_no_output_has_a_secret(collect, site, tmp_path, name):
    shown = "".join(f"<p>{spell(TOKEN)}</p>" for spell in FORMS.values())
    links = [f"/a?access_token=other0123456789abcde{n}" for n in range(2)]
    site.add("/a", "<p>A", headers={"X-Auth-Token": "third", "Set-Cookie": "sid=third"})
    site.add("/", f"<title>{TOKEN}</title>{shown}")
    options = {"output": tmp_path / name, "report": tmp_path / "report.csv", "markdown": True}
    options |= {"extract": {"item": "p", "fields": {"text": {}}}} if "rows" in name else {}
    await collect([site.url("/"), *map(site.url, links)], **LOGIN | options)
    for file in filter(lambda each: each.is_file(), tmp_path.rglob("*")):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        text = f"{file.name} {data.decode()}"
        secrets = [*(spell(TOKEN) for spell in FORMS.values()), "other0123", "third"]
        assert [each for each in secrets if each in text] == []
    assert len(fates(tmp_path / "report.csv")) == 3


@pytest.mark.parametrize("render", ["always", "auto", "never"])
async def test_no_redirect_leads_into_what_robots_txt_forbids(collect, site, other_site, render):
    add_robots(site, "User-agent: *\nDisallow: /private\nAllow: /private/open\nDisallow: /login")
    add_robots(other_site, "User-agent: *\nDisallow: /*.zip")
    site.add("/private/open", "<title>Open</title>Text")
    other_site.add("/fine", "<title>Fine</title>Text")
    site.redirect("/hop", "/private/b")
    urls = [
        site.redirect("/1", "/private/a"),
        site.redirect("/2", "/hop"),
        site.redirect("/3", other_site.url("/x.zip")),
        site.add("/4", "<meta http-equiv=refresh content='0; url=/private/c'>"),
        site.redirect("/5", "/login?next=/5"),
        site.redirect("/6", "/private/open"),
        site.redirect("/7", other_site.url("/fine")),
    ]
    results = await collect(urls, render=render)
    outcomes = [results[f"/{n}"].outcome for n in range(1, 6)]
    assert outcomes == [*[FetchOutcome.ROBOTS] * 4, FetchOutcome.SIGN_IN]
    assert (results["/6"].title, results["/7"].title) == ("Open", "Fine")
    assert [p for p in paths(site) if p.startswith(("/private", "/login"))] == ["/private/open"]
    assert paths(other_site) == ["/fine"]
