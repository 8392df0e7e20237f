import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async._wire.tree.nodes import INNER_QUOTE, Container, Node, has_header, node_line
from sketerm_async._wire.tree.parser import parse_tree

CASES = json.loads((Path(__file__).parent / "data" / "tree-cases.json").read_text())
HEADER = "doc 1 rev 1 url https://a.test/\n"

FRAGMENTS = [
    *('"', " ", "\n", "a", "é", "\\", "...", "\u2028", ' value="', " value=", ' name="'),
    *(" (focused)", " {2 children}", " (+3 chars, expand [2])", '  in group "', " states=()"),
    *("[9] button", "+ ", "- ", "~ ", "under ", "delta rev 1->2", "... truncated:", " role=x"),
]
awkward = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    expected = []
    for given_node in case["nodes"]:
        node = {**given_node, "name": given_node["name"] or ""}
        if "context" in node:
            node["context"] = Container(**node["context"])
        expected.append(msgspec.convert(node, Node))
    assert list(parse_tree(case["text"])) == expected
    assert has_header(case["text"]) == (case["name"] != "prose_instead_of_tree")


@quick
@given(st.sampled_from([HEADER, "query form 1 controls\n"]), awkward, awkward, st.integers(0, 2))
def test_what_we_write_cannot_be_misread(header, name, value, number):
    states, cut = "focused" if number == 1 else "", number if name else 0
    line = node_line(2, "textbox", name, cut, states, value, number)
    first, last = parse_tree(f"{header}{line}\n[3] button\n")

    assert len(line.splitlines()) == 1
    assert (first.id, first.cut, first.children, last.id) == (2, cut, number, 3)
    assert ",".join(first.states) == states
    assert first.name.replace(INNER_QUOTE, '"').split() == name.split()
    assert first.value.replace(INNER_QUOTE, '"') == value.replace("\u2028", "\n")


@quick
@given(st.sampled_from(["", HEADER, "query form\n"]), st.lists(awkward, max_size=4))
def test_any_text_parses(header, parts):
    text = header + '[1] text "'.join(parts)
    assert all(f"[{node.id}] {node.role}" in text for node in parse_tree(text))


@pytest.mark.parametrize("header", [HEADER, "query form 1 controls\n"])
@pytest.mark.parametrize("marker", ["", "~ "])
@pytest.mark.parametrize("piece", ['" value="x', 'x"\ny', '"x  in a "x', "\n[9] b x", '" (aaaa'])
def test_text_built_to_backtrack_is_read(header, marker, piece):
    # Quadratic work on these would outlast the test's time limit.
    ending = " states=(focused)" if marker else " (focused)"
    (node,) = parse_tree(f'{header}{marker}[1] text "{piece * 100_000}"{ending}\n')
    assert node.states == ("focused",)
