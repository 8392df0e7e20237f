"""Each tool's answer fits its schema, and has the limits of a real Sketerm's."""

import json

import pytest

from sketerm_async.testing import ScriptedSketerm
from sketerm_async.testing._tools import HANDLERS
from tests.testing.wire_client import wire_to

FORM = """<title>Order</title><main><h1>Order</h1><form action="/sent">
<label>Loaf <input name="loaf"></label><input type="file" aria-label="Photo">
<button>Send</button></form></main>"""


async def test_every_tool_answers_within_its_schema(tmp_path):
    server = ScriptedSketerm()
    server.add_page(server.url, FORM)
    server.on_eval("1+1", 2)
    (tmp_path / "photo").write_text("x")
    calls = [
        ("capabilities", {}),
        ("web_open", {"url": server.url, "profile": "work", "wait": "load"}),
        ("web_tabs", {}),
        ("web_snapshot", {}),
        ("web_query", {"kind": "form"}),
        ("web_expand", {"id": 3}),
        ("web_read", {}),
        ("web_read", {"mode": "links"}),
        ("web_read", {"mode": "raw"}),
        ("web_wait", {"for": "selector", "arg": "form"}),
        ("web_eval", {"code": "1+1"}),
        ("web_upload", {"name": "Photo", "files": [str(tmp_path / "photo")]}),
        ("web_act", {"name": "Loaf", "action": "set_value", "value": "rye"}),
        ("web_input", {"events": [{"type": "text", "text": "s"}]}),
        ("web_key", {"keys": "Enter"}),
        ("web_navigate", {"action": "back", "snapshot": "full"}),
        ("web_scroll", {"dy": 10}),
        ("web_resize", {"width": 400, "height": 300}),
        ("web_screenshot", {}),
        ("web_frame", {}),
        ("web_console", {}),
        ("web_network", {}),
        ("web_inspect", {}),
        ("web_download", {"url": server.url, "dir": str(tmp_path)}),
        ("web_print_pdf", {"path": str(tmp_path / "page.pdf")}),
        ("web_profiles", {}),
        ("web_profile_save", {}),
        ("web_close", {}),
        ("web_profile_reset", {"profile": "work"}),
    ]
    async with wire_to(server) as wire:
        for tool, arguments in calls:
            answer = await wire.call(tool, **arguments)
            assert "retryable" not in answer, (tool, answer)
            if tool == "web_key":
                assert answer["url"] == server.url
                assert answer["navigated_to"] == f"{server.url}sent?loaf=ryes"
    assert {tool for tool, _ in calls} <= HANDLERS.keys()


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("web_open", {"max_fps": 0}, "max_fps"),
        ("web_open", {"url": 7}, "url"),
        ("web_open", {"policy": {"allow_host": ["a.test"]}}, "allow_host"),
        ("web_key", {}, "keys"),
        ("web_act", {"id": 2, "action": "set_value", "value": ["hunter2"]}, "value"),
    ],
)
async def test_arguments_that_the_schema_rejects_are_named_but_not_quoted(tool, arguments, named):
    server = ScriptedSketerm()
    async with wire_to(server) as wire:
        error = await wire.call(tool, **arguments)
    assert error["code"] == "invalid_args"
    assert named in error["message"]
    assert "hunter2" not in error["message"]
    assert server.tabs == {}


async def test_a_call_needs_a_handle_unless_exactly_one_tab_is_open():
    server = ScriptedSketerm()
    async with wire_to(server) as wire:
        assert (await wire.call("web_snapshot"))["code"] == "not_found"
        first = await wire.open()
        assert (await wire.call("web_snapshot"))["view"] == first
        second = await wire.open()
        error = await wire.call("web_snapshot")
        assert error["code"] == "target_required"
        assert [tab["view"] for tab in error["details"]["tabs"]] == [first, second]
        server.tabs[first].expire()
        error = await wire.call("web_snapshot", pane=first)
        assert "was closed automatically after" in error["message"]


async def test_eval_loses_what_sketerm_loses():
    server = ScriptedSketerm()
    server.on_eval("long", list(range(250)))
    server.on_eval("deep", [[[[[[[1]]]]]]])
    server.on_eval("big", "x" * 7000)
    async with wire_to(server) as wire:
        await wire.open()
        items = (await wire.call("web_eval", code="long"))["value"]["value"]
        assert items[199:] == [199, {"__kind": "truncated", "note": "50 more items"}]
        deep = (await wire.call("web_eval", code="deep"))["value"]["value"]
        assert deep == [[[[[[{"__kind": "truncated", "note": "max depth 6"}]]]]]]
        cut = await wire.call("web_eval", code="big")
        assert "value" not in cut
        rest = await wire.call("web_expand", id=0, offset=6000)
        assert json.loads(cut["value_text"] + rest["text"]) == {"value": "x" * 7000}


async def test_a_read_is_paged_in_bytes_between_characters():
    server = ScriptedSketerm()
    server.add_page(server.url, "<title>T</title><p>" + "語" * 100)
    async with wire_to(server) as wire:
        await wire.open()
        pieces, offset = [], 0
        while offset is not None:
            answer = await wire.call("web_read", offset=offset, max_chars=100)
            pieces.append(answer["markdown"])
            offset = answer["next_offset"]
    assert len(pieces) == 4
    assert "".join(pieces) == "# T\n\n" + "語" * 100 + "\n"


async def test_a_large_tree_is_cut_and_the_lost_part_counts_as_seen():
    server = ScriptedSketerm()
    server.add_page(server.url, "<button>Press this button</button>" * 2000)
    async with wire_to(server) as wire:
        opened = await wire.call("web_open", url=server.url)
        assert opened["snapshot_truncated"]
        assert len(opened["snapshot"].encode()) <= 32000
        assert (await wire.call("web_snapshot"))["unchanged"]
