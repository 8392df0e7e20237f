"""Nothing that the engine is made of can be left off its lists."""

import importlib
import pkgutil
import re
import sys
import typing
from pathlib import Path

import msgspec

from sketerm_async import _engine, open_browser
from sketerm_async._engine.capabilities import EXTENSIONS
from sketerm_async._engine.core.registry import TOOLS
from sketerm_async._engine.core.tab import Feature
from sketerm_async._engine.features import FEATURES
from sketerm_async._engine.page_scripts import files_for
from sketerm_async._engine.tool_modules import TOOL_MODULES, TOOL_NAMES
from sketerm_async._wire.arguments.opening import OpenOptions

for found in pkgutil.walk_packages(_engine.__path__, f"{_engine.__name__}."):
    importlib.import_module(found.name)


def test_every_feature_with_a_hook_is_listed_once():
    hooks = {name for name in vars(Feature) if name[0] != "_"}
    with_hooks = [each for each in Feature.__subclasses__() if hooks & set(vars(each))]
    listed = [f"{_engine.__name__}.{each.module}.{each.name}" for each in FEATURES]
    assert sorted(listed) == sorted(f"{each.__module__}.{each.__name__}" for each in with_hooks)


def test_every_option_that_adds_a_feature_exists():
    named = {option for each in FEATURES for option in each.options or ()}
    assert named <= set(OpenOptions.__struct_fields__)


def test_every_tool_is_listed_under_its_module():
    assert set(TOOLS) == TOOL_NAMES
    for tool in TOOLS.values():
        assert tool.name in TOOL_MODULES[tool.run.__module__.removeprefix(f"{_engine.__name__}.")]


async def test_the_engine_offers_every_extension(browser):
    assert (await browser.capabilities()).extensions == EXTENSIONS


def test_every_tool_takes_its_arguments_and_returns_its_result():
    for tool in TOOLS.values():
        hints, declared = typing.get_type_hints(tool.run), tool.arguments.result_type()
        assert issubclass(
            tool.arguments, typing.get_origin(hints["arguments"]) or hints["arguments"]
        ), tool.name
        assert issubclass(declared, msgspec.Struct), tool.name
        # `web_capture` has two shapes, and an arguments class for each.
        assert hints["return"] is declared or tool.name == "web_capture", tool.name


def test_every_function_of_a_page_script_has_one_home():
    files = {path: path.read_text("utf-8") for path in Path(_engine.__path__[0]).glob("*/*.js")}
    assert len({path.stem for path in files}) == len(files)
    for path, source in files.items():
        assert "api[" not in source, f"{path.name} hides which functions it needs"
        for name in re.findall(r"\bapi\.(\w+) = ", source):
            assert path.stem in files_for(name), name
        for name in set(re.findall(r"\bapi\.(\w+)", source)) - {"error", "pageTimers"}:
            assert files_for(name), name


async def test_a_plain_page_leaves_the_large_modules_unimported(site, tmp_path):
    listing, main = tmp_path / "modules", Path(_engine.__path__[0], "__main__.py")
    code = f"""import atexit, pathlib, runpy, sys
atexit.register(lambda: pathlib.Path({str(listing)!r}).write_text(" ".join(sys.modules)))
runpy.run_path({str(main)!r}, run_name="__main__")"""
    async with open_browser(command=[sys.executable, "-c", code, "--structured"]) as browser:
        page = await browser.new_page(site.add("/", "<title>Plain</title>"))
        assert await page.evaluate("document.title") == "Plain"
    imported = {name.removeprefix("sketerm_async.") for name in listing.read_text().split()}
    assert "_engine.navigation.emulation" in imported
    unused = {"ssl", "hashlib", "_reader", "_engine.tree.tree", "_engine.hooks.har", "_wire.input"}
    unused |= {"_engine.egress.egress", "_engine.egress.ssh_bridges"}
    assert imported & unused == set()
