"""Comparing a server's `tools/list` with what this client sends and expects."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._wire.results import ToolInfo
from ..._wire.tool_schemas import TOOLS

Schema = Mapping[str, Any]

# Sketerm has these too, and this client never calls them.
_UNUSED = (
    *("web_checkpoint", "web_cpu_profile", "web_diagnostic"),
    *("web_fetch", "web_perf", "web_trace"),
)


def differences(tools: Sequence[ToolInfo], sent: Mapping[str, set[str]]) -> Iterator[str]:
    """`sent` has the names of the arguments that each tool was given during the checks."""
    offered = {tool.name: tool for tool in tools}
    for name, expected in TOOLS.items():
        if name in _UNUSED:
            continue
        if name not in offered:
            yield f"{name} is not offered"
            continue
        ours, theirs = expected["inputSchema"], offered[name].input_schema
        # Every call carries `timeout_ms`, which a tool that has no use for it ignores.
        for key in sorted(sent.get(name, set()) - {"timeout_ms"}):
            if key not in theirs.get("properties", {}):
                yield f"{name} does not take {key}, which we send"
            elif key in ours["properties"]:
                yield from _narrower(f"{name}'s {key}", ours["properties"][key], theirs, key)
        for key in sorted({*theirs.get("required", ())} - {*ours.get("required", ())}):
            if key not in sent.get(name, ()):
                yield f"{name} requires {key}, which we do not send"
        if answered := offered[name].output_schema:
            missing = {*expected["outputSchema"].get("required", ())} - {*answered["properties"]}
            yield from (f"{name} does not answer {key}, which we expect" for key in sorted(missing))


def _narrower(what: str, ours: Schema, parent: Schema, key: str) -> Iterator[str]:
    theirs = parent["properties"][key]
    if (taken := _types(theirs)) and (wanted := _types(ours)) and not taken & wanted:
        yield f"{what} is of type {' or '.join(sorted(taken))}, not {' or '.join(sorted(wanted))}"
    if "enum" in theirs and (lacking := {*ours.get("enum", ())} - {*theirs["enum"]}):
        yield f"{what} cannot be {', '.join(sorted(lacking))}"


def _types(schema: Schema) -> set[str]:
    kind = schema.get("type", [])
    return {
        "number" if each == "integer" else each
        for each in ([kind] if isinstance(kind, str) else kind)
    }
