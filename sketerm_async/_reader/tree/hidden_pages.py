"""Pages that hide all of their content until a script shows it, where that script has not run."""

from .nodes import HIDDEN, INVISIBLE, Node

# Less than this is a message, not a page.
MIN_CONTENT = 500


def show(node: Node) -> None:
    if node.look & INVISIBLE:
        for inner in node.descendants():
            inner.look &= ~INVISIBLE
    node.look &= ~(HIDDEN | INVISIBLE)


def show_hidden_page(root: Node, unseen: list[Node]) -> None:
    """Show the hidden element that has the page's title, if what shows has next to no content."""
    for node in unseen:
        if node.tag == "body":
            show(node)
    titled = [
        node
        for node in unseen
        if node.children and node.look & (HIDDEN | INVISIBLE) and _is_page(node)
    ]
    if titled and not _shows_title(root):
        largest = max(titled, key=lambda node: len(node.text()))
        if len(largest.text()) > max(MIN_CONTENT, _shown_prose(root)):
            show(largest)


def _is_page(node: Node) -> bool:
    return node.tag == "main" or node.find("main", "h1") is not None


def _shows_title(node: Node) -> bool:
    if node.look & (HIDDEN | INVISIBLE):
        return False
    return bool(node.text(1)) if node.tag == "h1" else any(map(_shows_title, node.elements()))


def _shown_prose(node: Node) -> int:
    if node.look & (HIDDEN | INVISIBLE) or node.tag in ("a", "nav", "header", "footer", "select"):
        return 0
    return sum(
        len(child.strip()) if isinstance(child, str) else _shown_prose(child)
        for child in node.children
    )
