"""A refresh that meets an outage, or a login that has lapsed, changes no output."""

import csv

import pytest

from sketerm_async import FailedError, InvalidArgsError, crawl
from tests.cli.running import sketerm
from tests.crawler.sites import linking
from tests.crawler.test_refresh import Pages
from tests.loopback import Response

ITEMS = {"item": "li", "key": "name", "fields": {"name": "b", "price": "i"}}
SORRY = "<title>Maintenance</title><p>We will be back soon."
OUTAGES = {
    "404": lambda n: Response("No", 404),
    "410": lambda n: Response(SORRY, 410),
    "503": lambda n: Response(SORRY, 503, headers={"Retry-After": "0"}),
    "403": lambda n: Response(SORRY, 403),
    "200": lambda n: SORRY,
    "200 with an id": lambda n: f"{SORRY} Ray {n * 2654435761:x}, at /{n}.",
    "301": lambda n: Response("", 301, headers={"Location": "/sorry"}),
    "302": lambda n: Response("", 302, headers={"Location": "/sorry"}),
}


def shop(site, count=20):
    page = "<title>Item {0}</title><p>All about it<li><b>{0}</b><i>$1</i>".format
    pages = Pages(site, {f"/{n}": page(n) for n in range(count)})
    pages["/"] = "<title>Shop</title><p>Welcome" + linking(*pages)
    pages["/sorry"] = SORRY
    return pages


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {
        each: (each.read_bytes(), each.suffix == ".md" and each.stat().st_mtime) for each in files
    }


@pytest.fixture
def run(collect, site, tmp_path):
    async def run(output="md", **options):
        common = {"state_path": tmp_path / "state", "output": tmp_path / "out" / output}
        common |= {"refresh": True, "markdown": True, "render": "never", "retries": 0}
        results = await collect(site.url("/"), **common | options)
        return {path: result.change for path, result in results.items()}

    return run


@pytest.mark.parametrize(
    ("outage", "options"),
    [
        *((name, {}) for name in OUTAGES if name != "503"),
        ("200", {"dedupe": True}),
        ("200", {"output": "log.jsonl", "markdown": False}),
        ("404", {"output": "rows.csv", "extract": ITEMS}),
    ],
)
async def test_an_outage_fails_the_refresh_which_can_be_repeated(
    run, site, tmp_path, outage, options
):
    pages = shop(site)
    await run(**options)
    before, good = contents(tmp_path / "out"), dict(pages)
    pages.update({path: OUTAGES[outage](n) for n, path in enumerate(good) if path != "/sorry"})
    for _ in range(2):
        with pytest.raises(FailedError, match="changed no output"):
            await run(**options)
        assert contents(tmp_path / "out") == before
    pages.update(good)
    assert set((await run(**options)).values()) == {"unchanged"}


@pytest.mark.parametrize(
    "options", [{}, {"output": "log.csv"}, {"output": "r.csv", "extract": ITEMS}]
)
async def test_what_was_written_before_the_losses_showed_is_undone(run, site, tmp_path, options):
    pages = shop(site, 70)
    await run(**options, host_concurrency=1)
    before = contents(tmp_path / "out")
    pages["/0"] = pages["/0"].replace("$1", "$2") + linking("/added")
    pages["/added"] = "<li><b>added</b>"
    lost = {path: pages.pop(path) for path in map("/{}".format, range(45, 70))}
    with pytest.raises(FailedError, match=r"of the 71 pages .* \(HTTP 404"):
        await run(**options, host_concurrency=1)
    assert contents(tmp_path / "out") == before
    pages.update(lost)
    changes = await run(**options)
    assert {path: c for path, c in changes.items() if c != "unchanged"} == {
        "/0": "changed",
        "/added": "new",
    }
    assert not list((tmp_path / "out").rglob(".*"))


async def test_real_changes_pass(run, site, tmp_path):
    pages = shop(site)
    await run()
    for n in range(20):
        pages[f"/{n}"] = pages[f"/{n}"].replace("All about it", "Quite another story")
    for n in range(6):
        del pages[f"/{n}"]
    assert sorted((await run()).values()) == [*["changed"] * 14, *["gone"] * 6, "unchanged"]
    for n in range(6, 20):
        pages[f"/new/{n}"] = pages[f"/{n}"]
        pages[f"/{n}"] = Response("", 301, headers={"Location": f"/new/{n}"})
    assert sorted((await run()).values()) == [*["gone"] * 14, *["new"] * 14, "unchanged"]
    pages.clear()
    assert set((await run(max_gone=1)).values()) >= {"gone"}
    assert not list((tmp_path / "out").rglob("*.md"))
    with pytest.raises(InvalidArgsError, match="max_gone"):
        await run(max_gone=30)


async def test_under_a_budget_the_share_is_of_the_pages_that_were_visited(run, site):
    pages = shop(site, 50)
    await run()
    for n in range(50):
        del pages[f"/{n}"]
    with pytest.raises(FailedError, match="changed no output"):
        await run(max_pages=12)


async def test_a_redesign_that_empties_the_records_is_refused(run, site, tmp_path):
    pages = shop(site)
    await run("rows.csv", extract=ITEMS)
    pages.update({path: page.replace("<li>", "<div>") for path, page in pages.items()})
    with pytest.raises(FailedError, match="lost their records"):
        await run("rows.csv", extract=ITEMS)
    with (tmp_path / "out/rows.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 20


async def test_removals_wait_also_across_a_stop(run, pool, site, tmp_path):
    pages = shop(site)
    await run()
    del pages["/0"]
    options = {"state_path": tmp_path / "state", "output": tmp_path / "out/md", "render": "never"}
    async with crawl(site.url("/"), pool=pool, refresh=True, **options) as results:
        assert {(await anext(results)).change for _ in range(10)} == {"unchanged"}
    assert len(list((tmp_path / "out").rglob("*.md"))) == 21
    assert (await run())["/0"] == "gone"


async def test_the_command_fails_with_the_cause(site, tmp_path):
    pages = shop(site, 2)
    flags = ("--state", tmp_path / "s", "--refresh", "--render", "never", "-o", tmp_path / "md")
    await sketerm("crawl", site.url("/"), *flags)
    pages.clear()
    done = await sketerm("crawl", site.url("/"), *flags)
    assert (done.status, len(list(tmp_path.rglob("*.md")))) == (1, 3)
    assert "start URLs" in done.stderr
    assert "HTTP 404" in done.stderr
