"""Browsers and sites for every test. Also the marks, and which tests run on trio too."""

import contextlib
import functools
import inspect
import os
import signal

import anyio
import pytest

from sketerm_async import start_browser
from sketerm_async._browser.base.backend import Backend
from sketerm_async.testing import find_sketerm
from sketerm_async.testing._schemas import TOOLS, check_result
from tests.loopback import Site

WIRES = ["engine", "plain", *(["sketerm"] if os.environ.get("SKETERM_IT_BIN") else [])]
# The client's core. It runs on both loops, as does any test of cancellation.
CORE = ("rpc/", "testing/", "browser/test_", "browser/base/test_navigating", "pool/test_pool")
# A test here needs no Chromium, unless it asks for a fixture that has one.
NO_BROWSER = (
    "wire/",
    "rpc/",
    "release/test_surface",
    "live/test_protocol",
    "test_layout",
    "docs/test_pages",
    "reader/test_main_content",
    "testing/test_ordering",
    "testing/test_scripting",
    "testing/test_streams",
    "testing/test_tools",
    "testing/test_transport",
    "crawler/test_virtual_clock",
)


def pytest_addoption(parser):
    parser.addoption("--all-loops", action="store_true", help="run every test on trio too")


def pytest_configure():
    # A shell's background job ignores Ctrl+C, and so would every program that the tests start.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _loop(item):
    return item.callspec.params.get("anyio_backend") if hasattr(item, "callspec") else None


def _mark(item):
    path = item.nodeid.removeprefix("tests/")
    if path.startswith("field/"):
        item.add_marker("field")
    if path.startswith(CORE) or "cancel" in item.name:
        item.add_marker("core")
    if not path.startswith(NO_BROWSER) or "_shared" in item.fixturenames:
        item.add_marker("browser")


def _is_second_loop(item, names):
    has_twin = _loop(item) == "trio" and item.nodeid.replace("trio", "asyncio") in names
    return has_twin and not item.get_closest_marker("core")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        _mark(item)
    if not config.getoption("--all-loops"):
        names = {item.nodeid.replace("trio", "asyncio") for item in items if _loop(item) != "trio"}
        repeats = {item for item in items if _is_second_loop(item, names)}
        config.hook.pytest_deselected(items=list(repeats))
        items[:] = [item for item in items if item not in repeats]
    yield
    # A module's browser keeps its loop alive, and any later test would run on that one.
    modules = {path: place for place, path in enumerate(dict.fromkeys(i.path for i in items))}
    items.sort(key=lambda item: (modules[item.path], _loop(item) == "trio"))


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Cancel a test that hangs, so that it unwinds before pytest-timeout ends the whole worker."""
    test = pyfuncitem.obj

    @functools.wraps(test)
    async def bounded(**fixtures):
        with anyio.fail_after(float(pyfuncitem.config.getini("timeout")) * 2 / 3):
            await test(**fixtures)

    if inspect.iscoroutinefunction(test):
        pyfuncitem.obj = bounded
    return (yield)


@pytest.fixture(scope="session", autouse=True)
def own_data_home(tmp_path_factory):
    """No test touches the profiles of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.delenv("SKETERM_BACKEND", raising=False)
        # No address, so that a download with no mirror of the test's own fails at once.
        patch.setenv("SKETERM_BROWSER_MIRROR", "none")
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def no_chromium_unless_marked(request, monkeypatch):
    if not request.node.get_closest_marker("browser"):
        monkeypatch.setenv("SKETERM_CHROMIUM", "/this-test-is-not-marked-browser")


@pytest.fixture(scope="session", autouse=True)
def answers_fit_their_schemas():
    """Every answer that the engine gives to a browser is checked against Sketerm's schema."""
    call = Backend.call

    async def checked(self, tool, *args, **options):
        result = await call(self, tool, *args, **options)
        if tool in TOOLS and "web_tab" in self.report.overlapping_tools:
            check_result(tool, result.facts)
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Backend, "call", checked)
        yield


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other_site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def sketerm_program(tmp_path_factory):
    """A copy of the build in `SKETERM_IT_BIN`, so that a rebuild cannot change it mid-run."""
    return find_sketerm(tmp_path_factory.mktemp("sketerm"))


@pytest.fixture(scope="module")
async def _shared(anyio_backend, tmp_path_factory):
    """Lends each test the module's browser, and closes the pages that the test leaves."""
    browsers = {}

    @contextlib.asynccontextmanager
    async def lend(wire, **options):
        if wire not in browsers or not browsers[wire].is_alive:
            data_dir = tmp_path_factory.mktemp("profiles")
            browsers[wire] = await start_browser(data_dir=data_dir, **options)
        browser = browsers[wire]
        yield browser
        while browser.is_alive and (pages := await browser.pages()):
            for page in pages:
                await page.aclose()

    yield lend
    for browser in browsers.values():
        await browser.aclose()


@pytest.fixture
async def browser(_shared):
    """The engine with all its extensions."""
    async with _shared("engine") as browser:
        yield browser


@pytest.fixture
async def plain_browser(_shared):
    """The engine, used as if it were a real Sketerm."""
    async with _shared("plain", plain_wire=True) as browser:
        yield browser


@pytest.fixture(params=WIRES)
def wire(request):
    return request.param


@pytest.fixture
def _wire_options(wire, request):
    if wire == "sketerm":
        return {"backend": "sketerm", "executable": request.getfixturevalue("sketerm_program")}
    return {"plain_wire": wire == "plain"}


@pytest.fixture
async def any_browser(_shared, wire, _wire_options):
    """The engine, the plain wire and, with `SKETERM_IT_BIN`, a real Sketerm. `wire` says which."""
    async with _shared(wire, **_wire_options) as browser:
        yield browser
