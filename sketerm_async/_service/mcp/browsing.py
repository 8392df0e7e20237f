"""`--browse`: the tools of `BrowserTools`, on a browser of their own."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import pydantic
from mcp import types
from mcp.server.mcpserver.utilities.func_metadata import func_metadata

from ..._browser.browser_options import BrowserOptions
from ..._browser.content.screenshots import Screenshot
from ..._browser.launch import open_browser
from ..._wire.network.policy import NetworkPolicy
from ..failures import Failure
from .tools import Illustrated


class BrowsingTool:
    def __init__(self, function: Callable[..., Awaitable[str | Illustrated]]) -> None:
        self.name = function.__name__
        self._function = function
        self._model = func_metadata(function, structured_output=False).arg_model
        self.described = types.Tool(
            name=self.name,
            description=inspect.getdoc(function),
            input_schema=self._model.model_json_schema() | {"additionalProperties": False},
        )

    async def run(self, given: Mapping[str, Any]) -> str | Illustrated:
        try:
            arguments = self._model.model_validate(given, extra="forbid")
        except pydantic.ValidationError as error:
            # Not the error's own text, which quotes what was to be typed.
            faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
            raise Failure("malformed", "; ".join(faults)) from None
        return await self._function(**arguments.model_dump_one_level())


@contextlib.asynccontextmanager
async def open_browsing(
    policy: NetworkPolicy, where: BrowserOptions, files_dir: Path | None
) -> AsyncIterator[list[BrowsingTool]]:
    from ...agents import BrowserTools

    def illustrated(picture: Screenshot, caption: str) -> Illustrated:
        return Illustrated(text=caption, image=picture.data, format=picture.format)

    async with (
        open_browser(**where | {"backend": "chromium"}) as browser,
        BrowserTools(
            browser, policy=policy, show_image=illustrated, files_dir=files_dir
        ) as toolset,
    ):
        yield [BrowsingTool(function) for function in toolset.tools]
