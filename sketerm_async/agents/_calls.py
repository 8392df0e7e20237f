"""What makes a method a tool: its marks, its answer to a mistake, and the call under way."""

import contextvars
import dataclasses
import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, ParamSpec, TypeVar

from .._wire.errors import ServerExitedError, SketermError
from .._wire.public import public
from ._answers import Answer, Mistake

P = ParamSpec("P")
T = TypeVar("T")

# A tool only looks, or moves about, or can change what a site has stored.
Reach = Literal["looks", "moves", "changes"]


@public
@dataclasses.dataclass(frozen=True)
class ToolCall:
    """An action that a model has asked for, as `BrowserTools` passes it to `approve`."""

    name: str
    """The tool's name, such as `"browser_click"`."""
    arguments: Mapping[str, Any] = dataclasses.field(repr=False)
    """The arguments that the model gave."""
    url: str = ""
    """The tab's URL. For `browser_open`, the URL to load."""
    target: str = ""
    """The elements to be acted on, such as `button "Delete"`. The page chooses their names."""


CURRENT: contextvars.ContextVar[ToolCall] = contextvars.ContextVar("call")


def tool(
    reach: Reach,
) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Awaitable[T | Answer]]]:
    """Turn whatever a model can put right into an answer."""

    def decorate(method: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T | Answer]]:
        signature = inspect.signature(method)

        @functools.wraps(method)
        async def answering(*args: P.args, **kwargs: P.kwargs) -> T | Answer:
            given = signature.bind(*args, **kwargs).arguments
            toolset = given.pop("self")
            token = CURRENT.set(ToolCall(f"browser_{method.__name__}", given))
            try:
                return await method(*args, **kwargs)
            except ServerExitedError:
                raise
            except (SketermError, Mistake) as error:
                return toolset._answers.refuse(Mistake.of(error))  # type: ignore[no-any-return]  # noqa: SLF001
            finally:
                CURRENT.reset(token)

        vars(answering)["reach"] = reach
        return answering

    return decorate
