"""In a browser without our flags: downloads that overlap, and frames that start early."""

import threading

import pytest

from sketerm_async import NetworkPolicy
from tests.loopback import Response

LINKS = """<a id=quick href=/quick.zip>a</a> <a id=held href=/held.zip>b</a>
<a id=named download=named.zip href=/quick.zip>c</a> <a id=heldNamed download href=/held.zip>d</a>
<a id=missing download href=/missing.zip>e</a> <a id=away href=/away>f</a>
<form id=form method=post action=/held.zip></form>
<script>later = (link) => void fetch('/later').then(() => link.click())</script>"""
HELD = b"a" * 5000 + b"end"


@pytest.fixture
def rest(site):
    """Set it for the end of `/held.zip`, which has no declared length."""

    def parts():
        yield HELD[:-3]
        rest.wait(60)
        yield HELD[-3:]

    site.add("/held.zip", lambda _: Response(parts(), content_type="application/zip"))
    yield (rest := threading.Event())
    rest.set()


@pytest.fixture
async def page(attached, site):
    site.add("/quick.zip", b"abc", content_type="application/zip")
    site.add("/away", "away")
    return await attached.new_page(site.add("/", LINKS), ephemeral=True)


async def started(page, script):
    async with page.expect_event("download") as pending:
        await page.evaluate(script)
    return pending.value.download


async def content(download):
    file = await download.finished()
    return file.path.read_bytes() if file.ok else file.reason


@pytest.mark.parametrize("link", ["quick", "named"])
async def test_each_of_many_clicks_on_one_link_gives_its_file(page, link):
    downloads = [await started(page, f"{link}.click()") for _ in range(8)]
    assert [await content(each) for each in downloads] == [b"abc"] * 8


async def test_a_link_keeps_its_name_through_a_redirect(page, site):
    site.redirect("/moved", "/quick.zip")
    download = await started(page, "named.href = '/moved'; named.click()")
    assert (await download.finished()).path.name == "named.zip"


async def test_links_that_are_clicked_while_another_file_is_coming(page, rest, chrome):
    links = "heldNamed", "named", "heldNamed", "missing"
    downloads = [await started(page, f"{link}.click()") for link in links]
    assert (await downloads[1].finished()).path.name == "named.zip"
    rest.set()
    contents = [await content(each) for each in downloads]
    assert contents == [HELD, b"abc", HELD, "the transfer broke off: HTTP 404"]
    assert list(chrome.downloads.iterdir()) == []


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ("held.click()", "quick", HELD),
        ("held.click()", "away", HELD),
        ("form.submit()", "away", "the transfer broke off: the page began another load"),
    ],
    ids=["download", "page", "posted"],
)
async def test_a_file_is_not_cut_short_by_the_pages_next_load(
    page, site, rest, first, then, expected
):
    later = site.gate("/later")
    download = await started(page, f"later({then}); {first}")
    later.open()
    await site.requested("/away" if then == "away" else "/quick.zip")
    rest.set()
    assert await content(download) == expected


@pytest.mark.parametrize("schemes", [[], ["wss"], ["ws"]])
async def test_a_sandboxed_frames_first_socket_is_under_the_policy(
    attached, site, other_site, schemes
):
    socket = other_site.url("/socket").replace("http", "ws")
    frame = f"""<iframe sandbox=allow-scripts srcdoc="<script>
      new WebSocket('{socket}').onerror = () => parent.postMessage(0, '*')</script>"></iframe>"""
    url = site.add("/", f"<script>failed = new Promise((done) => onmessage = done)</script>{frame}")
    policy = NetworkPolicy(
        allow_hosts=["127.0.0.1"], allow_schemes=["http", *schemes], allow_private_addresses=True
    )
    for _ in range(5):
        async with attached.open_page(url, policy=policy, ephemeral=True) as page:
            await page.evaluate("failed.then(() => 0)")
    assert len(other_site.requests) == (5 if schemes == ["ws"] else 0)
