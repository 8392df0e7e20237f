from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sketerm_async._wire.tree.nodes import Node
from sketerm_async._wire.tree.parser import parse_tree
from sketerm_async._wire.tree.writer import delta_lines, fit_lines, join_lines, tree_lines

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@st.composite
def trees(draw):
    """Trees over a few ids, so that two of them share, move, add and drop nodes."""
    nodes = [Node(id=1, role="document")]
    path = [1]
    for node_id in draw(st.lists(st.integers(2, 12), unique=True)):
        del path[draw(st.integers(1, len(path))) :]
        role, name, value, states = draw(
            st.tuples(
                st.sampled_from(["button", "text"]),
                st.sampled_from(["", 'a "b"']),
                st.sampled_from(["", "x\ny"]),
                st.sampled_from([(), ("focused", "checked")]),
            )
        )
        fields = {"role": role, "name": name, "value": value, "states": states}
        nodes.append(Node(id=node_id, depth=len(path), parent=path[-1], **fields))
        path.append(node_id)
    counts = Counter(node.parent for node in nodes)
    return [replace(node, children=counts[node.id]) for node in nodes]


@quick
@given(trees())
def test_a_tree_reads_back_as_written(tree):
    assert list(parse_tree(join_lines("doc 1 rev 1 url x", tree_lines(tree)))) == tree


@quick
@given(trees(), trees())
def test_a_delta_accounts_for_every_difference(old, new):
    lines = delta_lines(old, new)
    delta = parse_tree(join_lines("delta rev 1->2", lines))
    before, after = ({node.id: node for node in tree} for tree in (old, new))

    added = [replace(node, marker=None, depth=0) for node in delta if node.marker == "+"]
    assert added == [replace(node, depth=0) for node in new if node.id not in before]
    removed = sum(1 + node.descendants for node in delta if node.marker == "-")
    assert removed == len(before.keys() - after.keys())
    changes = {node.id: node for node in delta if node.marker == "~"}
    for key in before.keys() & after.keys():
        fields = ("role", "name", "value", "states")
        differing = [f for f in fields if getattr(before[key], f) != getattr(after[key], f)]
        assert list(changes[key].changed if key in changes else ()) == differing
        assert all(getattr(changes[key], f) == getattr(after[key], f) for f in differing)
    assert bool(lines) == (old != new)


@quick
@given(st.lists(st.text("aé😀", max_size=30), min_size=1, max_size=30), st.integers(60, 400))
def test_a_cut_fits_and_says_so(lines, budget):
    text, shown = fit_lines(lines, budget, "go on", lambda line: len(line.encode()))

    assert len(text.encode()) <= budget
    assert text.split("\n")[:shown] == lines[:shown]
    assert (f"... truncated: {shown} of {len(lines)} lines" in text) == (shown < len(lines))
