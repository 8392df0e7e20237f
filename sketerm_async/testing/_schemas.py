"""Sketerm's tool schemas, as checks."""

import functools
import json
from collections.abc import Mapping
from importlib import resources
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from .._wire.errors import InvalidArgsError, ProtocolMismatchError
from .._wire.network.policy import ENGINE_FIELDS

TOOLS: Mapping[str, Any] = json.loads(
    resources.files("sketerm_async._wire").joinpath("tools.json").read_bytes()
)["tools"]


@functools.cache
def _validator(tool: str, schema: str) -> Draft202012Validator:
    return Draft202012Validator(TOOLS[tool][schema])


def check_arguments(tool: str, arguments: Mapping[str, Any]) -> None:
    """Raise `InvalidArgsError` if the tool's schema rejects `arguments`."""
    if isinstance(policy := arguments.get("policy"), Mapping):
        arguments = {**arguments, "policy": {k: policy[k] for k in policy.keys() - ENGINE_FIELDS}}
    if error := best_match(_validator(tool, "inputSchema").iter_errors(arguments)):
        # Not `error.message` in general: it quotes the value, which can be a password.
        rule = f"breaks the rule {error.validator}: {json.dumps(error.validator_value)[:200]}"
        plain = error.validator in ("required", "additionalProperties")
        raise InvalidArgsError(f"{tool}: {error.json_path} {error.message if plain else rule}")


def check_result(tool: str, facts: Mapping[str, Any]) -> None:
    """Raise `ProtocolMismatchError` if the tool's schema rejects the answer `facts`."""
    if error := best_match(_validator(tool, "outputSchema").iter_errors(facts)):
        raise ProtocolMismatchError(f"{tool}: {error.json_path}: {error.message}")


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
