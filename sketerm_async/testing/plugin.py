"""pytest fixtures. Installing the package turns them on; they run under anyio's plugin."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

import pytest

import sketerm_async
import sketerm_async.testing

if TYPE_CHECKING:
    from sketerm_async import Browser
    from sketerm_async.testing import ScriptedSketerm


@pytest.fixture
def scripted_sketerm() -> "ScriptedSketerm":
    """A new `ScriptedSketerm`."""
    return sketerm_async.testing.ScriptedSketerm()


@pytest.fixture
async def scripted_browser(scripted_sketerm: "ScriptedSketerm") -> AsyncIterator["Browser"]:
    """A `Browser` connected to `scripted_sketerm`."""
    async with scripted_sketerm.connect() as browser:
        yield browser


@pytest.fixture
def sketerm_browser_options() -> dict[str, Any]:
    """The options of `sketerm_browser`. Override this fixture to change them."""
    return {}


@pytest.fixture
async def sketerm_browser(
    sketerm_browser_options: dict[str, Any], tmp_path_factory: pytest.TempPathFactory
) -> AsyncIterator["Browser"]:
    """A real `Browser`, whose profiles are kept in a temporary directory."""
    options = {"data_dir": tmp_path_factory.mktemp("sketerm"), **sketerm_browser_options}
    # Not `open_browser`: some plugins set a fixture up in one task and tear it down in another.
    browser = await sketerm_async.start_browser(**options)
    try:
        yield browser
    finally:
        await browser.aclose()
