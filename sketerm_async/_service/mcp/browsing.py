"""The tools of `BrowserTools`, as MCP describes and calls them."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

from mcp import types

from ..._browser.browser_options import BrowserOptions
from ..._browser.content.screenshots import Screenshot
from ..._browser.launch import open_browser
from ..._wire.errors import InvalidArgsError
from ..._wire.network.policy import NetworkPolicy
from ...agents import BrowserTools
from ...agents._declarations import Declaration
from ..failures import Failure
from .tools import Illustrated

_HINTS = {
    "looks": types.ToolAnnotations(read_only_hint=True),
    "moves": types.ToolAnnotations(destructive_hint=False),
    "changes": types.ToolAnnotations(destructive_hint=True),
}


def describe(declared: Declaration) -> types.Tool:
    return types.Tool(
        name=declared.name,
        description=declared.summary,
        input_schema=declared.schema(),
        annotations=_HINTS[declared.reach],
    )


async def run(declared: Declaration, given: Mapping[str, Any]) -> str | Illustrated:
    try:
        arguments = declared.arguments(given)
    except InvalidArgsError as error:
        raise Failure("malformed", error.message) from None
    answer: str | Illustrated = await declared.method(**arguments)
    return answer


def illustrated(picture: Screenshot, caption: str) -> Illustrated:
    return Illustrated(text=caption, image=picture.data, format=picture.format)


@contextlib.asynccontextmanager
async def open_browsing(
    policy: NetworkPolicy, where: BrowserOptions, files_dir: Path | None
) -> AsyncIterator[BrowserTools]:
    """For `serve mcp --browse`, which gives the tools a browser of their own."""
    async with (
        open_browser(**where | {"backend": "chromium"}) as browser,
        BrowserTools(
            browser, policy=policy, show_image=illustrated, files_dir=files_dir
        ) as toolset,
    ):
        yield toolset
