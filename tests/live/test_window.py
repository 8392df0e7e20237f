"""A real window, with a person played by real X input."""

import json
import secrets
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import parse_qs

import anyio
import msgspec
import psutil
import pytest

from sketerm_async import open_browser
from tests.cli.running import on_asyncio, sketerm, started
from tests.live.desktop import Person, fenced_chromium, screen
from tests.live.session import browsing, eventually
from tests.live.support import fails
from tests.loopback import Response

pytestmark = on_asyncio

# The password field fills the window, so the person needs no coordinates to find it.
LOGIN = """<title>Sign in</title><form method=post action=/enter>
<input name=user aria-label=User> <button>Sign in</button>
<input name=password type=password aria-label=Password
  style="display: block; width: 95vw; height: 90vh"></form>"""
MIDDLE = (500, 500)


@pytest.fixture(scope="module")
def display():
    with screen() as display:
        yield display


@pytest.fixture
def chromium(tmp_path_factory):
    """Full Chromium, which must ask nothing of any host that the test did not name."""
    with fenced_chromium(tmp_path_factory.mktemp("bin")) as (program, asked):
        yield program
    assert not asked


@pytest.fixture
def desk(display, chromium, tmp_path):
    return {"DISPLAY": display, "SKETERM_CHROMIUM": chromium, "XDG_DATA_HOME": tmp_path}


@pytest.fixture
def person(display):
    return Person(display)


def add_login(site, password):
    def enter(request):
        is_right = parse_qs(request.body.decode())["password"] == [password]
        cookie = f"session={'yes' if is_right else 'no'}; HttpOnly"
        return Response(status=303, headers={"Location": "/home", "Set-Cookie": cookie})

    site.add("/enter", enter)
    site.add("/home", lambda request: f"<p>Signed in: {request.cookies.get('session')}")
    return site.add("/", LOGIN)


def files_holding(secret, *folders):
    forms = [secret.encode(), secret.encode("utf-16-le")]
    found = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError):
            if path.is_file() and any(form in path.read_bytes() for form in forms):
                found.append(path)
    return found


async def test_a_person_signs_in_and_a_later_headless_run_is_signed_in(
    site, control, desk, person, tmp_path
):
    password = f"pw{secrets.token_hex(6)}"
    url = add_login(site, password)
    async with browsing(url, control, "--profile", "work", env=desk) as (child, session):
        await person.click(*MIDDLE)
        await eventually(session.inspect, lambda page: page.focus)
        await person.type(password)
        typed = await eventually(session.inspect, lambda page: page.focus.has_value)
        assert (typed.focus.name, typed.revision, typed.navigation.sequence) == ("Password", 0, 1)

        await person.press("ctrl+r")
        status = await eventually(session.status, lambda status: status.navigation.sequence == 2)
        assert (status.navigation.type, status.revision) == ("reload", 0)
        assert not (await session.inspect()).controls[-1].has_value

        await person.click(*MIDDLE)
        await eventually(session.inspect, lambda page: page.focus)
        await person.type(password + "\n")
        home = await eventually(session.inspect, lambda page: "Signed in" in page.text)
        assert (home.text, home.navigation.type, home.revision) == ("Signed in: yes", "navigate", 0)
        await session.close()
        done = await child.finished()
    assert done.status == 0
    assert password not in f"{typed}{status}{home}{done}"
    assert not files_holding(password, tmp_path)
    env = {"XDG_DATA_HOME": tmp_path}
    later = await sketerm("read", site.url("/home"), "--profile", "work", env=env)
    assert later.stdout == "Signed in: yes\n"


async def test_a_filled_secret_is_in_no_output_file_or_argument(
    site, control, desk, tmp_path, tmp_path_factory
):
    secret = f"pw{secrets.token_hex(6)}"
    url = add_login(site, secret)
    scratch = tmp_path_factory.mktemp("t")
    env = {**desk, "TMPDIR": scratch, "XDG_RUNTIME_DIR": None, "SKETERM_TRACEBACK": "1"}
    flags = ("--profile", "work", "--export-cookies", tmp_path / "cookies.txt")
    seen = []

    async def fill(*locator):
        command = ("browse-session", "fill", *locator, "--control-file", control)
        seen.append(await sketerm(*command, input=secret + "\n"))
        return seen[-1].status

    async with browsing(url, control, *flags, env=env) as (child, session):
        # A plain field too, since Chromium would remember that one.
        assert await fill("--label", "User") == 0
        assert await fill("--label", "Password") == 0
        assert await fill("--role", "button") == 1
        assert await fill("--selector", "input") == 1
        seen += [await session.inspect(), await session.inspect(label="User")]
        await session.press("Enter")
        await session.wait(text="Signed in: yes")
        seen += [await session.tabs(), await session.status()]
        browse = psutil.Process(child.pid)
        for process in (browse, *browse.children(recursive=True)):
            with suppress(psutil.Error):
                seen += [process.cmdline(), process.environ()]
        assert not files_holding(secret, tmp_path, scratch, control.parent)
        await session.close()
        seen.append(await child.finished())
    assert secret not in json.dumps(msgspec.to_builtins(seen))
    assert not files_holding(secret, tmp_path, scratch, control.parent)


async def test_a_persons_tabs_are_seen_and_closing_the_window_keeps_the_login(
    site, control, desk, person, tmp_path
):
    url = site.add("/", "<button onclick='document.title = innerWidth + `x` + innerHeight'>Go")
    other = site.add("/other", "<title>Other</title>", headers={"Set-Cookie": "session=yes"})
    jar = tmp_path / "cookies.txt"
    async with browsing(url, control, "--export-cookies", jar, env=desk) as (child, session):
        await person.click(*MIDDLE)
        await person.press("ctrl+l")
        await person.type(other)
        await person.press("alt+Return")
        tabs = await eventually(session.tabs, lambda tabs: tabs[-1].navigation.url == other)
        assert [(tab.index, tab.active) for tab in tabs] == [(0, False), (1, True)]

        await person.press("ctrl+t")
        await eventually(session.status, lambda status: status.active_tab == 2)
        await person.press("ctrl+w")
        status = await eventually(session.status, lambda status: status.tab_count == 2)
        assert (status.active_tab, status.revision) == (1, 0)

        # The person looks at another tab while the program works in its own.
        await session.select_tab(0)
        await person.press("ctrl+2")
        await session.click(text="Go")
        assert (await session.inspect()).title == "1280x800"

        await person.press("ctrl+shift+w")
        assert (await child.finished()).status == 0
    assert jar.read_text().endswith("\tsession\tyes\n")
    with fails("descriptor_missing"):
        await session.status()


async def test_a_person_answers_a_dialog_and_keeps_a_download(
    site, control, desk, person, tmp_path
):
    site.add("/codes", "1234", headers={"Content-Disposition": "attachment; filename=codes.txt"})
    ask = "navigator.sendBeacon('/asking'); if (confirm('Sure?')) location = '/codes'"
    url = site.add("/", f'<body style="height: 100vh" onclick="{ask}">')
    saved = tmp_path / "files/codes.txt"

    async def press_ok():
        await person.press("Return")
        return site.requests_to("/codes")

    async with browsing(url, control, "--download-dir", saved.parent, env=desk) as (_, session):
        await person.click(*MIDDLE)
        await site.requested("/asking")
        await session.status()
        await eventually(press_ok, bool)
        await eventually(anyio.Path(saved).exists, bool)
    assert saved.read_text() == "1234"


@contextmanager
def tunnel_to(site):
    """An HTTP proxy that sends whatever it is asked to `site`. Yields its URL."""

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((site.host, site.port)) as far:
                near = self.request
                if (first := near.recv(65536)).startswith(b"CONNECT"):
                    near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    far.sendall(first)
                while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                    (far if source is near else near).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()


async def test_the_control_file_appears_only_once_the_route_has_carried_the_page(
    site, other_site, control, desk
):
    url = site.add("/", "<p>Direct")
    held = other_site.gate("/", "<p>Routed", headers={"Cache-Control": "max-age=999"})
    command = ("browse", url, "--login", "--control-file", control, "--profile", "work")
    with tunnel_to(other_site) as proxy:
        async with started(*command, "--route", proxy, env=desk) as child:
            await held.reached()
            assert not list(control.parent.iterdir())
            held.open()
            await child.wait_for_stderr("session ready")
            seen = await sketerm("browse-session", "inspect", "--control-file", control)
            assert seen.json_lines[0]["text"] == "Routed"
    # The proxy is gone, and the page in the profile's cache must not hide that.
    done = await sketerm(*command, "--route", proxy, env=desk)
    assert (done.status, json.loads(done.stderr)["error"]["code"]) == (1, "browse_error")
    assert not site.requests
    assert not list(control.parent.iterdir())


async def test_the_viewer_stands_in_for_a_window_and_follows_the_active_tab(site, control):
    field = "<input aria-label=Code style='width: 95vw; height: 95vh'>"
    url, second = site.add("/", "<title>One</title>"), site.add("/two", field)
    async with browsing(url, control) as (child, session):
        link = (await child.wait_for_stderr("viewer: ")).split()[-1]
        async with open_browser() as browser, browser.open_page(link) as viewer:
            await session.open_tab(second)
            shown = "() => document.querySelector('input').value"
            await eventually(lambda: viewer.evaluate(shown), lambda address: address == second)

            async def type_in_it():
                await viewer.click("canvas")
                await viewer.press("7")
                return await session.inspect()

            await eventually(type_in_it, lambda page: page.controls[0].has_value)
