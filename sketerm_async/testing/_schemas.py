"""Sketerm's tool schemas, as checks."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import fastjsonschema

from .._wire.errors import InvalidArgsError, ProtocolMismatchError
from .._wire.network.policy import ENGINE_FIELDS
from .._wire.tool_schemas import TOOLS


@functools.cache
def _validator(tool: str, schema: str) -> Callable[[object], object]:
    validate: Callable[[object], object] = fastjsonschema.compile(
        TOOLS[tool][schema], use_default=False
    )
    return validate


def _fault(tool: str, schema: str, value: Mapping[str, Any]) -> str | None:
    """The place and the rule that `value` breaks. It never quotes what may be a password."""
    try:
        _validator(tool, schema)(dict(value))
    except fastjsonschema.JsonSchemaValueException as error:
        return f"{tool}: ${error.message.removeprefix('data')}"
    return None


def check_arguments(tool: str, arguments: Mapping[str, Any]) -> None:
    """Raise `InvalidArgsError` if the tool's schema rejects `arguments`."""
    if isinstance(policy := arguments.get("policy"), Mapping):
        arguments = {**arguments, "policy": {k: policy[k] for k in policy.keys() - ENGINE_FIELDS}}
    if fault := _fault(tool, "inputSchema", arguments):
        raise InvalidArgsError(fault)


def check_result(tool: str, facts: Mapping[str, Any]) -> None:
    """Raise `ProtocolMismatchError` if the tool's schema rejects the answer `facts`."""
    if fault := _fault(tool, "outputSchema", facts):
        raise ProtocolMismatchError(fault)


def with_defaults(schema: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`arguments` as the server sees them: defaults filled in, numbers pulled into range."""
    seen = dict(arguments)
    for name, rules in schema["properties"].items():
        if "default" in rules:
            seen.setdefault(name, rules["default"])
        if "x-clamp" in rules and name in seen:
            low, high = rules["x-clamp"]
            unset = name == "max_chars" and seen[name] <= 0
            seen[name] = rules["default"] if unset else min(max(seen[name], low), high)
    return seen
