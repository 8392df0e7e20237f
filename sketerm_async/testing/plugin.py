"""pytest fixtures, for anyio's plugin, pytest-asyncio and pytest-trio. Installing turns them on.

pytest-asyncio runs only fixtures that are declared as its own, and the other two only those that
are not. So each public fixture picks one of several, by the test that asks for it.
"""

import contextlib
import functools
import re
import types
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any

import pytest

import sketerm_async
import sketerm_async.testing

if TYPE_CHECKING:
    from sketerm_async import Browser
    from sketerm_async._browser.trace.trace_file import TraceFile
    from sketerm_async.testing import ScriptedSketerm

_LOOP_SCOPES = ("function", "class", "module", "package", "session")
_NAMES: pytest.StashKey[Counter[str]] = pytest.StashKey()
_TRACE: "pytest.StashKey[TraceFile]" = pytest.StashKey()
_FAILURE = pytest.StashKey[BaseException]()

Opener = Callable[[], AbstractAsyncContextManager["Browser"]]
_OPENERS = pytest.StashKey[dict[str, Opener]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("sketerm-async")
    group.addoption(
        "--sketerm-trace",
        choices=("failed", "all", "off"),
        default="failed",
        help="which tests that use sketerm_browser leave a trace (default: failed)",
    )
    group.addoption(
        "--sketerm-trace-dir", default="sketerm-traces", help="where (default: sketerm-traces)"
    )


def pytest_configure(config: pytest.Config) -> None:
    fixtures: dict[str, object] = {}
    for name in ("scripted_browser", "sketerm_browser"):
        fixtures[f"_{name}"] = pytest.fixture(_holder(name), name=f"_{name}")
        for scope in _LOOP_SCOPES if config.pluginmanager.hasplugin("asyncio") else ():
            import pytest_asyncio

            options: dict[str, Any] = {"name": f"_{name}_{scope}", "loop_scope": scope}
            fixtures[options["name"]] = pytest_asyncio.fixture(_holder(name), **options)
    module = types.ModuleType("sketerm_async_fixtures")
    vars(module).update(fixtures)
    config.pluginmanager.register(module)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo:
        item.stash.setdefault(_FAILURE, call.excinfo.value)
    if call.when == "teardown" and (file := item.stash.get(_TRACE, None)):
        del item.stash[_TRACE]
        failure = item.stash.get(_FAILURE, None)
        if failure or item.config.getoption("sketerm_trace") == "all":
            file.write(failure)
            # On the report, since with xdist the summary is another process's.
            report.user_properties.append(("sketerm_trace", str(file.path)))
    return report


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for reports in terminalreporter.stats.values():
        for report in reports:
            for name, path in getattr(report, "user_properties", ()):
                if name == "sketerm_trace":
                    terminalreporter.write_line(f"trace: {path}")


@pytest.fixture
def scripted_sketerm() -> "ScriptedSketerm":
    """A new `ScriptedSketerm`."""
    return sketerm_async.testing.ScriptedSketerm()


@pytest.fixture
def scripted_browser(request: pytest.FixtureRequest, scripted_sketerm: "ScriptedSketerm") -> Any:
    """A `Browser` connected to `scripted_sketerm`."""
    return _opened(request, "scripted_browser", scripted_sketerm.connect)


@pytest.fixture
def sketerm_browser_options() -> dict[str, Any]:
    """The options of `sketerm_browser`. Override this fixture to change them."""
    return {}


@pytest.fixture
def sketerm_browser(
    request: pytest.FixtureRequest,
    sketerm_browser_options: dict[str, Any],
    tmp_path_factory: pytest.TempPathFactory,
) -> Any:
    """A real `Browser`, with its profiles in a temporary directory. A failure leaves a trace."""
    options = {"data_dir": tmp_path_factory.mktemp("sketerm"), **sketerm_browser_options}
    return _opened(request, "sketerm_browser", functools.partial(_traced, request.node, options))


def _trace_name(item: pytest.Item) -> str:
    """With a digest where another test's would be the same, as on a disk that ignores case."""

    def plain(test: pytest.Item) -> str:
        return re.sub(r"[^\w.-]+", "-", test.nodeid).strip("-")[-200:]

    if _NAMES not in item.session.stash:
        item.session.stash[_NAMES] = Counter(plain(each).lower() for each in item.session.items)
    is_shared = item.session.stash[_NAMES][plain(item).lower()] > 1
    return plain(item) + f"-{zlib.crc32(item.nodeid.encode()):08x}" * is_shared + ".html"


@contextlib.asynccontextmanager
async def _traced(item: pytest.Item, options: dict[str, Any]) -> AsyncIterator["Browser"]:
    from .._browser.base.faces import core_of
    from .._browser.hooks.hook import Scope
    from .._browser.trace.methods import DEFAULT_BYTES
    from .._browser.trace.trace_file import TraceFile

    config = item.config
    async with sketerm_async.open_browser(**options) as browser:
        core = core_of(browser)
        if config.getoption("sketerm_trace") == "off":
            yield browser
            return
        path = config.rootpath / config.getoption("sketerm_trace_dir") / _trace_name(item)
        file = item.stash[_TRACE] = TraceFile(Scope(core), path, item.nodeid, (), DEFAULT_BYTES)
        async with contextlib.AsyncExitStack() as stack:
            # A Sketerm cannot be traced.
            with contextlib.suppress(sketerm_async.UnavailableError):
                await stack.enter_async_context(file.recording())
            yield browser


def _opened(request: pytest.FixtureRequest, name: str, opener: Opener) -> Any:
    request.node.stash.setdefault(_OPENERS, {})[name] = opener
    marker = request.node.get_closest_marker("asyncio")
    if not (marker and request.config.pluginmanager.hasplugin("asyncio")):
        return request.getfixturevalue(f"_{name}")
    scope = marker.kwargs.get("loop_scope") or marker.kwargs.get("scope")
    # Before pytest-asyncio 0.26 there is no such setting.
    with contextlib.suppress(ValueError):
        scope = scope or request.config.getini("asyncio_default_test_loop_scope")
    return request.getfixturevalue(f"_{name}_{scope or 'function'}")


def _holder(name: str) -> Callable[[pytest.FixtureRequest], AsyncIterator["Browser"]]:
    async def hold(request: pytest.FixtureRequest) -> AsyncIterator["Browser"]:
        from ._holding import held

        async with held(request.node.stash[_OPENERS][name]) as browser:
            yield browser

    return hold
