"""The fourteen commands, against a real browser."""

import json
import re
import stat

import anyio
import msgspec
from PIL import Image

from tests.cli.running import on_asyncio, sketerm
from tests.live.session import browsing, eventually
from tests.live.support import fails

FORM = """<title>Sign in</title><body style="margin: 0; height: 1200px">
<label>Email <input name=email type=email autocomplete=username></label>
<button onclick="out.append('saved')">Save</button> <button>Save draft</button>
<a href="/next" target=_blank>Help</a> <p id=out></p>
<script>onkeydown = (event) => event.key == "Enter" && out.append("entered ")</script>"""


@on_asyncio
async def test_every_command_prints_its_fixed_shape(site, control):
    url, following = site.add("/", FORM), site.add("/next", "<title>Next</title>")

    async def run(*args, **options):
        done = await sketerm("browse-session", *args, "--control-file", control, **options)
        assert (done.status, done.stderr) == (0, "")
        (result,) = done.json_lines
        return result

    async with browsing(url, control) as (child, _):
        status = await run("status")
        receipt = status.pop("navigation")
        assert status == {"phase": "ready", "active_tab": 0, "tab_count": 1, "revision": 0}
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", receipt["occurred_at"])
        assert {**receipt, "occurred_at": None} == {
            "sequence": 1,
            "occurred_at": None,
            "url": url,
            "type": "navigate",
        }
        assert await run("fill", "--label", "Email", input="a@b.test\n") == {"revision": 1}
        assert await run("press", "Enter") == {"revision": 2}
        assert await run("click", "--role", "button", "--name", "Save") == {"revision": 3}
        assert await run("wait", "--text", "SAVED", "--partial") == {"revision": 4}
        inspection = await run("inspect", "--selector", "#out")
        assert inspection.pop("controls")[0] == {
            "kind": "input",
            "name": "Email",
            "attributes": {"type": "email", "name": "email", "autocomplete": "username"},
            "has_value": True,
        }
        assert inspection == {
            "active_tab": 0,
            "url": url,
            "title": "Sign in",
            "text": "entered saved",
            "focus": {"kind": "button", "name": "Save", "attributes": {}},
            "revision": 4,
            "navigation": receipt,
            "truncated": False,
        }
        picture = control.with_name("a.png")
        shot = await run("screenshot", "--out", "a.png")
        assert shot == {"path": str(picture), "width": 1280, "height": 1200, "revision": 5}
        assert stat.S_IMODE(picture.stat().st_mode) == 0o600
        with Image.open(picture) as image:
            assert (image.format, image.size) == ("PNG", (1280, 1200))
        opened = await run("open-tab", following)
        assert list(opened) == ["index", "title", "url", "active", "revision", "navigation"]
        assert list(opened.values())[:5] == [1, "Next", following, True, 6]
        assert (await run("select-tab", "--index", 0))["active"]
        assert [tab["active"] for tab in await run("tabs")] == [True, False]
        assert (await run("close-tab", "--index", 0))["index"] == 1
        assert (await run("goto", url))["navigation"]["sequence"] == 2
        reloaded = await run("reload")
        assert (reloaded["revision"], reloaded["navigation"]["type"]) == (10, "reload")
        assert await run("close") == {"closing": True}
        assert (await child.finished()).status == 0


async def test_tabs_keep_their_indexes_and_the_last_active_takes_over(site, control):
    url = site.add("/", FORM)
    site.add("/next", "<button onclick='window.close()'>Done</button>")
    site.add("/dropped", lambda request: None)
    async with browsing(url, control) as (_, session):
        with fails("final_tab"):
            await session.close_tab(7)
        await session.open_tab(url)
        await session.open_tab(url)
        await session.select_tab(0)
        with fails("action_failed"):
            await session.open_tab(site.url("/dropped"))
        status = await session.status()
        assert (status.active_tab, status.tab_count, status.revision) == (0, 3, 3)

        await session.click(role="link", name="Help")
        await eventually(session.status, lambda status: status.active_tab == 4)
        await session.wait(text="Done")
        await session.click(text="Done")
        await eventually(session.status, lambda status: status.active_tab == 0)

        assert (await session.close_tab(0)).index == 2
        assert [tab.index for tab in await session.tabs()] == [1, 2]
        for action in (session.select_tab, session.close_tab):
            with fails("tab_not_found"):
                await action(0)


@on_asyncio
async def test_a_locator_must_match_one_element_and_a_failure_changes_nothing(site, control):
    late = site.gate("/late.js", "out.innerHTML = '<b>Late</b> <i>x</i> <i>x</i>'")
    url = site.add("/", FORM + "<script async src=/late.js></script>")
    async with browsing(url, control, "--wait-until", "domcontentloaded") as (_, session):
        for locator in ({"text": "save"}, {"label": "Emai"}, {"text": "Late"}, {"role": "slider"}):
            with fails("locator_not_found"):
                await session.click(**locator)
        for locator in ({"role": "button"}, {"role": "button", "name": "save", "partial": True}):
            with fails("locator_ambiguous"):
                await session.inspect(**locator)
        with fails("action_failed"):
            await session.click(selector="a[")
        with fails("action_failed"):
            await session.press("NoSuchKey")
        control.with_name("taken").touch()
        for code, name in {
            "exists": "taken",
            "parent_missing": "a/b",
            "parent_invalid": "taken/b",
        }.items():
            with fails(f"screenshot_{code}"):
                await session.screenshot(control.parent / name)
        assert (await session.status()).revision == 0

        assert (await session.inspect(text=" Save\n draft ")).text == "Save draft"
        assert (await session.inspect(text="E  DRA", partial=True)).text == "Save draft"
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(lambda: session.wait(text="Late"))
            late.open()
        with fails("locator_ambiguous"):
            await session.wait(selector="i")


@on_asyncio
async def test_receipts_count_documents_whoever_loads_them(site, control):
    url = site.add(
        "/",
        """<a href="#part">Hash</a> <a href="/next?token=whole">Leave</a>
        <button onclick="history.pushState(0, '', '/pushed')">Push</button>""",
    )
    site.add("/next", "<button onclick='history.go(-3)'>Back</button>")
    site.add("/challenge", "Prove it", status=403)
    never = site.gate("/never")
    async with browsing(url, control, "--timeout", 4000) as (_, session):
        await session.click(text="Hash")
        await session.click(text="Push")
        (tab,) = await session.tabs()
        assert (tab.url, tab.navigation.sequence, tab.navigation.url) == (url + "pushed", 1, url)
        await session.click(text="Leave")
        receipt = (await session.status()).navigation
        assert (receipt.sequence, receipt.url) == (2, site.url("/next?token=whole"))
        await session.click(text="Back")
        status = await eventually(session.status, lambda status: status.navigation.sequence == 3)
        assert status.navigation.type == "back_forward"

        await session.goto(site.url("/challenge"))
        with fails("action_timeout"):
            await session.goto(never.url)
        assert (await session.inspect()).text == "Prove it"


@on_asyncio
async def test_inspect_gives_no_value_and_stays_within_its_limits(site, control):
    url = site.add(
        "/",
        """<h1>Account</h1><input type=hidden value=S1><input value=S2 placeholder=" Your  code ">
        <label>Notes <textarea>S3</textarea></label><span id=l>By id</span>
        <input type=password aria-labelledby=l disabled><input hidden>
        <button style="opacity: 0">No</button>
        <a href="//u:S4@a.test/path?k=S5#S6">Link</a>
        <div role=combobox><div role=textbox contenteditable aria-label=Editor>S7</div></div>
        <script>document.cookie = "a=S8"; Element.prototype.matches = () => true</script>""",
    )
    async with browsing(url, control) as (_, session):
        found = await session.inspect()
        assert [(each.kind, each.name, each.has_value) for each in found.controls] == [
            ("input", "Your code", True),
            ("textarea", "Notes", True),
            ("input", "By id", False),
            ("link", "Link", None),
            ("combobox", "", None),
            ("textbox", "Editor", None),
        ]
        assert found.controls[2].attributes == {"type": "password", "disabled": True}
        assert found.controls[3].attributes == {"href": "http://a.test/path"}
        assert found.focus is None
        assert found.text.split() == ["Account", "Notes", "By", "id", "No", "Link"]
        narrowed = [await session.inspect(selector=css) for css in ("textarea", "[role=textbox]")]
        assert not re.search(r"S\d", json.dumps(msgspec.to_builtins([found, narrowed])))

        await session.goto(site.add("/big", f"<p>{'€ ' * 70_000}</p>{'<button>b</button>' * 501}"))
        found = await session.inspect()
        assert (len(found.text.encode()), len(found.controls)) == (256 * 1024, 500)
        assert found.truncated

        link = f"<a href='/{'x' * 400_000}'>long</a>"
        await session.goto(site.add("/links", link * 4 + "<button>Kept</button>"))
        found = await session.inspect()
        assert (found.truncated, found.controls[-1].name) == (True, "Kept")


@on_asyncio
async def test_without_login_the_page_is_described_once(site, tmp_path):
    page = "<script>document.write(innerWidth, 'x', innerHeight)</script>"
    url = site.add("/", page, headers={"Set-Cookie": "a=b"})
    jar = tmp_path / "cookies.txt"
    done = await sketerm("browse", url, "--viewport", "mobile", "--export-cookies", jar)
    assert done.json_lines[0]["text"] == "390x844"
    assert re.search(r"127.0.0.1\tFALSE\t/\tFALSE\t\d{10}\ta\tb\n$", jar.read_text())


async def test_a_control_is_found_by_the_name_that_inspect_gives(site, control):
    html = """<input type=submit value=Send><button><img alt=Search width=9 height=9></button>
    <label><input type=checkbox> Keep for <input value=typed aria-label=Days></label>"""
    async with browsing(site.add("/", html), control) as (_, session):
        names = [each.name for each in (await session.inspect()).controls]
        assert names == ["Send", "Search", "Keep for", "Days"]
        for name in names[:2]:
            await session.click(role="button", name=name)
