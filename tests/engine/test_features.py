"""Nothing that the engine is made of can be left off its lists."""

import importlib
import pkgutil
import typing

from sketerm_async import _engine
from sketerm_async._engine.capabilities import EXTENSIONS
from sketerm_async._engine.core.registry import TOOLS
from sketerm_async._engine.core.tab import Feature
from sketerm_async._engine.features import FEATURES, TOOL_MODULES

for found in pkgutil.walk_packages(_engine.__path__, f"{_engine.__name__}."):
    importlib.import_module(found.name)


def test_every_feature_is_listed_once():
    assert sorted(FEATURES, key=repr) == sorted(Feature.__subclasses__(), key=repr)


def test_every_module_with_a_tool_is_listed():
    homes = {tool.run.__module__.removeprefix(_engine.__name__) for tool in TOOLS.values()}
    assert homes == set(TOOL_MODULES)


async def test_the_engine_offers_every_extension(browser):
    assert (await browser.capabilities()).extensions == EXTENSIONS


def test_every_tool_says_what_its_result_is():
    for tool in TOOLS.values():
        returned = typing.get_type_hints(tool.run)["return"]
        assert (
            tool.arguments.result_type() in (returned, dict) or returned == dict[str, typing.Any]
        ), tool.name
