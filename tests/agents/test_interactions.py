"""The tools for whatever else a person does: points, drags, forms, files, and a page taken over."""

import io
import re
import ssl

import anyio
import pytest
from PIL import Image

from sketerm_async import InvalidArgsError, NetworkPolicy
from sketerm_async.agents import BrowserTools, Secret
from tests.agents.test_tools import parts, ref
from tests.browser.hooks.sockets import echo
from tests.loopback import Site

ATTACHMENT = {"Content-Disposition": "attachment; filename=report.csv"}


@pytest.fixture
async def tools(browser, policy, tmp_path):
    options = {"files_dir": tmp_path / "work", "show_image": lambda picture, caption: picture}
    async with BrowserTools(browser, policy=policy, device_scale_factor=2, **options) as tools:
        yield tools


@pytest.fixture
def show(tools, site):
    return lambda html: tools.open(site.add("/", f"<!doctype html><body style=margin:0>{html}"))


async def test_the_mouse_does_all_that_a_persons_does(tools, show):
    tree = await show(
        """<canvas id=pad width=200 height=200 style=display:block></canvas><p id=said>-</p>
        <p draggable=true id=card>Card<p ondragover="return false" ondrop="say('dropped')">Bin
        <div style="height:2000px"></div><script>
        const say = (text) => { said.textContent = text };
        pad.onclick = pad.ondblclick = pad.oncontextmenu = (e) =>
          say(`${e.type} ${e.x},${e.y}${e.shiftKey ? " shift" : ""}`);
        pad.onmousemove = (e) => e.buttons && e.x == 150 && say("passed 150");
        </script>"""
    )
    pad = ref(tree, "canvas")

    assert "click 30,40" in await tools.click(x=30, y=40)
    assert "dblclick 100,100" in await tools.click(pad, count=2)
    assert "contextmenu" in await tools.click(pad, button="right")
    assert "100 shift" in await tools.click(pad, modifiers=["Shift"])
    assert "passed 150" in await tools.drag(path=[[10, 10], [150, 20], [300, 20]])
    assert "dropped" in await tools.drag(
        ref(tree, 'paragraph "Card"'), ref(tree, 'paragraph "Bin"')
    )
    assert "outside the window" in await tools.click(x=5000, y=5)
    assert "starts and ends" in await tools.drag(pad)
    await tools.scroll()
    await tools.screenshot(full_page=True)
    assert "not the window's" in await tools.click(x=5, y=5)


async def test_a_screenshot_is_in_a_clicks_pixels_and_can_carry_refs(tools, show):
    await show("<div onclick=1 style='margin:50px;width:100px;height:100px'></div>")

    plain, marked = await tools.screenshot(), await tools.screenshot(marks=True)

    assert (plain.width, plain.height) == (marked.width, marked.height) == (1280, 800)
    edges = [Image.open(io.BytesIO(each.data)).getpixel((50, 100)) for each in (plain, marked)]
    assert edges == [(255, 255, 255), (208, 0, 0)]


async def test_a_box_scrolls_and_says_what_is_left(tools, show):
    tree = await show(
        """<div style="width:200px;height:100px;overflow:auto;scrollbar-width:none">
        <p style="margin:0;width:1000px;height:1000px">Wide</div>"""
    )
    box = ref(tree, r".*\(scrollable\)")

    assert "by 90 px. Remaining: 90 px above, 810 px below, 800 px to" in await tools.scroll()
    assert "180 px to the left, 620 px to the right" in await tools.scroll("right", box)
    assert "below" not in parts(await tools.scroll("bottom", box))[0]
    assert "does not scroll further" in await tools.scroll("down", box)


async def test_a_form_is_set_in_one_call(tools, show):
    tree = await show(
        """<input aria-label=Name oninput="value = value.toUpperCase()">
        <input type=checkbox aria-label=Gift><input aria-label=Off disabled>
        <select aria-label=Size><option value=2>1<option value=1>2</select>
        <select aria-label=Days multiple><option>Mon<option>Tue<option>Wed</select>"""
    )
    name, gift, off, size = (ref(tree, f'\\w+ "{n}"') for n in ("Name", "Gift", "Off", "Size"))

    values = {name: "ann", gift: "true", size: "2"}
    answer = await tools.fill_form([{"ref": at, "value": text} for at, text in values.items()])

    assert "Set 3 fields. The page made something else of it." in answer
    assert all(fact in answer for fact in (f'[{name}] holds "ANN"', "checked", 'value="2"'))
    assert (await tools.select(["Mon", "Wed"], name="Days")).count("(selected)") == 2
    failed = await tools.fill_form([{"ref": gift, "value": "false"}, {"ref": off, "value": "x"}])
    assert f"Error at [{off}], after 1 were set" in failed
    assert "is disabled" in failed
    assert "Give 1 to" in await tools.fill_form([{"ref": "Name"}])


async def test_an_answer_tells_what_the_action_set_off(tools, show, site, tmp_path):
    site.add("/report", "a,b", content_type="text/csv", headers=ATTACHMENT)
    await show(
        """<input aria-label=City oninput="setTimeout(() => hints.textContent = 'Oslo', 300)">
        <p id=hints></p><a href=/report>Export</a><input type=file aria-label=Attach>
        <button onclick="console.warn('careful'); fetch('/gone'); nothing()">Break</button>"""
    )
    assert '"Oslo"' in await tools.type("os", name="City")
    assert "browser_upload" in await tools.click(name="Attach")
    lead, text, _ = parts(await tools.click(name="Export"))
    assert "downloaded to the folder" in lead
    assert "downloaded: report.csv (3 bytes)" in text
    assert (tmp_path / "work/report.csv").read_text() == "a,b"
    lead, text, _ = parts(await tools.click(name="Break"))
    assert "threw an error" in lead
    assert "nothing is not defined" in text
    logs = parts(await tools.logs())[1]
    assert "warn: careful" in logs
    assert f"404: GET {site.url('/gone')}" in logs
    assert "downloaded: report (2).csv" in await tools.open(site.url("/report"))
    assert "Open tabs: 1." in await tools.tabs()


async def test_only_the_folders_files_are_uploaded(tools, show, browser, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "work/note.txt").write_text("note")
    (tmp_path / "work/link.txt").symlink_to(tmp_path / "private.txt")
    await show("<input type=file aria-label=Attach>")

    for name in ("../private.txt", str(tmp_path / "private.txt"), "link.txt", ".", "\0"):
        lead, listing, _ = parts(await tools.upload([name], name="Attach"))
        assert ("no file of that name" in lead, listing) == (True, "note.txt")
    assert 'value="note.txt"' in await tools.upload(["note.txt"], name="Attach")
    assert "browser_upload" not in [tool.__name__ for tool in BrowserTools(browser).tools]


async def test_a_covered_target_fails_soon_and_hints_name_real_tools(tools, show):
    tree = await show(
        f"""<button>Under</button><p>{"word " * 200}</p><dialog id=d>Cookies</dialog>
        <script>d.showModal()</script>"""
    )
    answer = await tools.click(name="Under")

    assert "Something covers" in answer
    assert 'after 3 s: button "Under" is covered by dialog' in answer
    assert "chars in browser_read" in tree
    assert "expand" not in tree
    named = set(re.findall(r"browser_\w+", tools.instructions + tree + answer))
    assert named <= {tool.__name__ for tool in tools.tools}


async def test_a_bad_certificate_is_not_worth_another_try(browser, tmp_path):
    pem = tmp_path / "self-signed.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=site"
    await anyio.run_process([*command.split(), "-keyout", pem, "-out", pem])
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    with Site(tls=tls) as site:
        policy = NetworkPolicy.public_web(allow_private_hosts=[f"127.0.0.1:{site.port}"])
        async with BrowserTools(browser, policy=policy) as tools:
            lead, text, _ = parts(await tools.open(site.add("/")))

    assert "certificate" in lead
    assert "try again later" not in lead
    assert "ERR_CERT" in text


async def test_a_long_form_keeps_its_errors_and_drops_the_last_pages_menu(tools, show, site):
    menu = f"<nav>{''.join(f'<a href=/{n}>Part {n}</a>' for n in range(9))}</nav>"
    prose = "<p>Words that go on and on and on and on." * 200
    site.add("/sent", f"{menu}<ul class=errorlist><li>That name is taken.</ul>{prose}")
    await show(f"{menu}<a href=/sent>Send</a>")

    answer = await tools.click(name="Send")

    assert '"That name is taken." <error message>' in answer
    assert "Words" not in answer
    assert "Part 3" not in answer
    assert "Part 3" in await tools.snapshot(ref(answer, "navigation"))


async def test_a_change_far_into_a_long_text_is_shown(tools, show):
    output = "line of output\n" * 200
    await show(f"""<pre onclick="this.append('the end')">{output}</pre>""")

    assert "the end" in await tools.click(2)


async def test_a_signed_in_page_is_taken_over(browser, site, policy, tmp_path):
    site.add("/report", "a,b", content_type="text/csv", headers=ATTACHMENT)
    home = site.add("/", "<a href=/report>Export</a>", headers={"Set-Cookie": "user=ann"})
    page = await browser.new_page(home, ephemeral=True)

    async with BrowserTools(browser, page=page, policy=policy, files_dir=tmp_path) as tools:
        assert 'link "Export"' in await tools.snapshot()
        assert "downloaded: report.csv" in await tools.click(name="Export")
        assert "owner's" in await tools.open(site.url(host="localhost"), tab=1)
        await tools.open(site.add("/second"))

    assert (tmp_path / "report.csv").read_text() == "a,b"
    assert site.requests_to("/second")[0].cookies == {"user": "ann"}
    assert await browser.pages() == [page]
    await page.aclose()
    with pytest.raises(InvalidArgsError, match="open page"):
        BrowserTools(browser, page=page)


async def test_a_secret_stays_masked_in_every_kind_of_answer(browser, site, policy):
    secrets = {"key": Secret("zq9-hunter", hosts=["127.0.0.1"])}
    page = """<input aria-label=Key id=key><a id=link href=/>Link</a><button onclick="
        link.href = '/' + 'x'.repeat(110) + key.value; console.log(key.value);
        fetch('/' + key.value); navigator.clipboard.writeText(key.value);
        throw new Error(key.value)">Leak</button>"""
    async with BrowserTools(browser, policy=policy, secrets=secrets) as tools:
        await tools.open(site.add("/", page))
        await tools.fill_secret("key", name="Key")
        refused = [await tools.type("x"), await tools.click(name="Key", count=2)]
        refused += [await tools.drag(path=[[9, 9], [90, 9]]), await tools.type("x", name="Key")]
        told = [await tools.click(name="Leak"), await tools.logs()]
        told += [await tools.read(clipboard=True)]

        assert all(answer.startswith("Error.") for answer in refused)
        assert all("[secret key]" in answer for answer in told)
        assert "zq" not in "".join([*refused, *told, await tools.snapshot()])
        assert "0 found" in await tools.find("zq")


@pytest.mark.parametrize(
    "later",
    [
        "setTimeout(done, 200)",
        "fetch(location).then(() => setTimeout(done, 50))",
        "out.animate({opacity: 0.5}, 200).onfinish = done",
        "new Worker(URL.createObjectURL(new Blob(['postMessage(1)']))).onmessage = done",
    ],
    ids=["timer", "request", "animation", "worker"],
)
async def test_an_answer_waits_for_what_follows_a_first_change(tools, show, later):
    await show(
        f"""<button id=go>Go</button><p id=out>Idle</p><script>
        const done = () => out.textContent = "Finished";
        go.onclick = () => {{ out.textContent = "Working"; {later} }}</script>"""
    )
    assert "Finished" in await tools.click(name="Go")


@pytest.mark.parametrize(
    "later",
    [
        "setTimeout(() => setTimeout(done, 130), 130)",
        "early(done, 200)",
        "let n = 0; const id = setInterval(() => ++n > 3 && (clearInterval(id), done()), 50)",
        "socket.onmessage = () => early(done, 150); socket.send('go')",
        "const next = n => requestAnimationFrame(() => n ? next(n - 1) : done()); next(2)",
        "setTimeout(() => requestAnimationFrame(() => requestIdleCallback(done)), 200)",
        "const next = n => setTimeout(() => n ? next(n - 1) : done(), 15); next(8)",
    ],
    ids=["chain", "unseen", "interval", "socket", "frames", "idle", "short"],
)
async def test_a_later_step_in_a_busy_app_waits_for_its_own_effect(tools, show, site, later):
    socket = site.add("/socket", echo).replace("http", "ws")
    await show(
        f"""<button onclick="out.textContent = 'Ready'">Start</button><button id=go>Go</button>
        <p id=out>Idle</p><script>
        const early = setTimeout.bind(window), socket = new WebSocket("{socket}");
        const beat = () => setTimeout(beat, 5000), done = () => out.textContent = "Finished";
        go.onclick = () => {{ out.textContent = "Working"; {later} }}; beat()</script>"""
    )
    assert "Ready" in await tools.click(name="Start")
    assert "Finished" in await tools.click(name="Go")


@pytest.mark.parametrize("start", ["poll()", "first.onclick = poll"], ids=["load", "step"])
async def test_an_answer_has_what_an_older_loop_picks_up(tools, show, start):
    await show(
        f"""<button id=first>Start</button><input aria-label=Port id=port><p id=out></p><script>
        const look = () => out.title == port.value || (out.textContent = out.title = port.value);
        const poll = () => setInterval(look, 80); {start}</script>"""
    )
    await tools.click(name="Start")
    for text in ("Eureka", "Salem", "Dover"):
        assert re.search(f'paragraph .*"{text}"', await tools.fill(text, name="Port"))


async def test_a_timer_that_changed_nothing_before_is_still_waited_for(tools, show):
    await show(
        """<input aria-label=Port id=port><p id=out>Idle</p><script>
        const suggest = () => port.value.length > 2 && out.replaceChildren("Eureka");
        port.oninput = () => setTimeout(suggest, 250)</script>"""
    )
    for text in ("e", "eu"):
        assert "Eureka" not in await tools.fill(text, name="Port")
    assert "Eureka" in await tools.fill("eur", name="Port")


async def test_an_answer_waits_for_a_sockets_answer_in_parts(tools, show, site):
    socket = site.add("/socket", echo).replace("http", "ws")
    await show(
        f"""<button id=go>Go</button><p id=out>Idle</p><script>
        const socket = new WebSocket("{socket}");
        let n = 0;
        socket.onmessage = ({{data}}) => data ? socket.send("") : out.append(` done ${{n}}`);
        go.onclick = () => {{ out.textContent = `Working ${{++n}}`; socket.send("go") }}</script>"""
    )
    for n in range(1, 7):
        assert f"done {n}" in await tools.click(name="Go")


async def test_what_an_action_makes_clickable_is_told(tools, show):
    await show(
        """<button onclick="out.append('!')">Start</button><p id=out>Idle</p><div id=card>Card</div>
        <button onclick="out.append('!'); card.addEventListener('click', () => {})">Arm</button>"""
    )
    await tools.click(name="Start")
    assert "clickable" in await tools.click(name="Arm")


async def test_a_text_that_is_only_written_again_is_no_change(tools, show):
    await show(
        """<button onclick="age.firstChild.replaceWith('now'); out.append('Saved')">Go</button>
        <div id=age>now<button>Pin</button></div><p id=out></p>"""
    )
    answer = await tools.click(name="Go")
    assert "Saved" in answer
    assert '"now"' not in answer


async def test_an_answer_tells_the_new_order_of_a_list(tools, show):
    await show(
        """<button onclick="list.prepend(list.lastChild)">Sort</button>
        <ul id=list><li><a href=#>Ash</a> <button>x</button><li>Birch<li>Cedar</ul>"""
    )
    answer = await tools.click(name="Sort")
    assert re.search(r'reordered: .* is now \[\d+] "Cedar", \[\d+] "Ash", \[\d+] "Birch"', answer)


async def test_an_answer_waits_for_a_page_that_polls(tools, show):
    await show(
        """<button onclick="window.at = Date.now()">Go</button><p id=out>Idle</p><script>
        setInterval(() => Date.now() > window.at + 200 && out.replaceChildren("Finished"), 50)
        </script>"""
    )
    assert "Finished" in await tools.click(name="Go")
