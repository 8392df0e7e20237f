"""The structs that client and engine share agree with Sketerm's own schemas."""

import msgspec
import pytest

from sketerm_async._engine.tool_modules import TOOL_NAMES, tool_named
from sketerm_async._wire.arguments.tree import EvalArguments, ExpandArguments
from sketerm_async._wire.tool_schemas import TOOLS as SCHEMAS


@pytest.mark.parametrize("name", sorted(TOOL_NAMES & SCHEMAS.keys()))
def test_an_argument_that_is_not_sent_means_the_same_to_sketerm(name):
    schema = SCHEMAS[name]["inputSchema"]
    ours = {
        field.encode_name: field for field in msgspec.structs.fields(tool_named(name).arguments)
    }
    ours.pop("timeout_ms")
    for key, field in ours.items():
        # A `max_chars` of 0 asks for the default on both servers.
        if field.required or field.default is None or (key, field.default) == ("max_chars", 0):
            continue
        assert key not in schema.get("required", ()), key
        assert schema["properties"].get(key, {}).get("default", field.default) == field.default, key


def test_only_what_differs_is_sent_under_the_wires_name():
    assert EvalArguments(code="1", awaited=False).to_wire() == {"code": "1", "await": False}
    assert ExpandArguments(id=0, length=5).to_wire() == {"id": 0, "len": 5}


def test_a_misspelt_argument_cannot_be_built():
    with pytest.raises(TypeError, match="isolate"):
        EvalArguments(code="1", isolate=True)
