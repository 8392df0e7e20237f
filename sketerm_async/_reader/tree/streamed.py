"""Puts together a page that its server sent in parts."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode


def place_streamed_parts(tree: LexborHTMLParser) -> bool:
    """A server that streams sends late parts at the end, hidden, for a script to move into place.

    Each takes the place of an empty template of the same number, and of the stand-in after that.
    Returns whether the page has any.
    """
    parts = tree.css('[hidden][id*="S:"]')
    places = {each.id: each for each in tree.css("template[id]")} if parts else {}
    for part in parts:
        prefix, _, number = (part.id or "").rpartition("S:")
        boundary = places.pop(f"{prefix}B:{number}", None)
        if (place := boundary or places.pop(f"{prefix}P:{number}", None)) is None:
            continue
        if any(above.mem_id == part.mem_id for above in ancestors(place)):
            continue
        for stand_in in _stand_ins(boundary) if boundary else ():
            stand_in.decompose(recursive=False)
        for child in list(part.iter(include_text=True)):
            place.insert_before(child, move=True)
    return bool(parts)


def _stand_ins(boundary: LexborNode) -> list[LexborNode]:
    """The nodes up to the comment that closes `boundary`, or none if there is no such comment."""
    nodes: list[LexborNode] = []
    depth, node = 1, boundary.next
    while node is not None and len(nodes) < 1000:
        comment = node.comment_content or "" if node.is_comment_node else ""
        if not (depth := depth + comment.startswith("$") - (comment == "/$")):
            return nodes
        nodes.append(node)
        node = node.next
    return []


def ancestors(element: LexborNode) -> Iterator[LexborNode]:
    above = element.parent
    while above is not None:
        yield above
        above = above.parent
