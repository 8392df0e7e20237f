"""A tool's signature and docstring as data, for its MCP schema and its subcommand."""

import inspect
import re
import typing
from collections.abc import Awaitable, Callable, Mapping
from types import NoneType, UnionType
from typing import Any, NamedTuple

import msgspec

from .._wire.errors import InvalidArgsError
from ._calls import Reach

Tool = Callable[..., Awaitable[Any]]
"""An agent tool: an async function with typed arguments and a docstring."""

_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)
# The instructions explain these once.
_COMMON = ("ref", "name", "tab", "submit", "y")


class Parameter(NamedTuple):
    """`kind` leaves out the None that stands for an argument that was not given."""

    name: str
    kind: Any
    default: Any
    doc: str

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty


class Declaration:
    """`method` is a tool's, bound or not. `more` adds to its summary."""

    def __init__(self, method: Tool, more: str = "") -> None:
        summary, gap, rest = (inspect.getdoc(method) or "").partition("\n\n")
        docs = {name: " ".join(text.split()) for name, text in _ARGUMENT.findall(rest)}
        self.method = method
        self.name = f"browser_{method.__name__}"
        self.summary = f"{summary} {more}".strip()
        self.doc = self.summary + gap + rest
        self.reach: Reach = vars(getattr(method, "__func__", method))["reach"]
        self.parameters = [
            Parameter(name, _without_none(each.annotation), each.default, docs[name])
            for name, each in inspect.signature(method).parameters.items()
            if name != "self"
        ]

    def function(self) -> Tool:
        """Frameworks take a tool's name, text and schema from a function's own attributes."""

        async def function(*args: Any, **kwargs: Any) -> Any:
            answer = await self.method(*args, **kwargs)
            return str(answer) if isinstance(answer, str) else answer

        function.__name__ = function.__qualname__ = self.name
        function.__doc__ = self.doc
        function.__annotations__ = dict(self.method.__annotations__)
        vars(function)["__signature__"] = inspect.signature(self.method)
        return function

    def schema(self) -> dict[str, Any]:
        """As short as it can be, since a model is sent it with every turn."""
        properties = {
            each.name: _schema_of(each.kind)
            | ({} if each.name in _COMMON else {"description": each.doc})
            for each in self.parameters
        }
        required = [each.name for each in self.parameters if each.is_required]
        return {"type": "object", "properties": properties} | (
            {"required": required} if required else {}
        )

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """`given` in the declared types. No error quotes a value, which may be one to type."""
        if unknown := given.keys() - {each.name for each in self.parameters}:
            raise InvalidArgsError(f"{self.name} has no argument {min(unknown)[:80]!r}")
        arguments = {}
        for each in self.parameters:
            if given.get(each.name) is not None:
                try:
                    arguments[each.name] = msgspec.convert(
                        given[each.name], each.kind, strict=False
                    )
                except msgspec.ValidationError as error:
                    raise InvalidArgsError(f"{each.name}: {error}") from None
            elif each.is_required:
                raise InvalidArgsError(f"{self.name} needs {each.name}")
        return arguments


def _without_none(kind: Any) -> Any:
    if typing.get_origin(kind) not in (UnionType, typing.Union):
        return kind
    return typing.Union[tuple(each for each in typing.get_args(kind) if each is not NoneType)]  # noqa: UP007


def _schema_of(kind: Any) -> dict[str, Any]:
    schema = msgspec.json.schema(kind)
    shared = schema.pop("$defs", {})

    def inlined(part: Any) -> Any:
        if isinstance(part, list):
            return [inlined(each) for each in part if each != {"type": "null"}]
        if not isinstance(part, dict):
            return part
        part = shared[part["$ref"].rpartition("/")[2]] if "$ref" in part else part
        left_out = ("title", "description", "default")
        part = {key: inlined(value) for key, value in part.items() if key not in left_out}
        part = part["anyOf"][0] if len(part.get("anyOf", ())) == 1 else part
        return {"type": "string"} | part if "enum" in part else part

    return dict(inlined(schema))
