"""Positive evidence of whose a block is: the site's, or an author's."""

import re
from functools import lru_cache

from ..layout.blocks import Block, Box, Kind
from ..tree.keywords import Keywords
from ..tree.nodes import Node

# A form or a name such as `share`; footnotes; a reply in a thread; and what may be any post of one.
FURNITURE, NOTES, REPLY, POST = 1, 2, 4, 8
# A dialog, or a box that opens over the page.
OVERLAY = 16
# What an editor writes, as against the wrappers that a template or a plugin adds.
WRITTEN = frozenset(
    {"p", "ul", "ol", "dl", "table", "pre", "blockquote", "figure", "details", "hr"}
    | {f"h{level}" for level in range(1, 7)}
)

_NOTES = re.compile(r"footnotes|endnotes|bibliography|^footnote$|^references$")
_REPLIES = frozenset({"comment", "reply", "answer", "comment-body", "comment-content"})
_POSTS = frozenset({"post", "message", "reply", "comment", "answer"})
_OVERLAYS = "modal|popup|popover|dialog|tooltip|drawer|lightbox"
_OVERLAY = re.compile(
    rf"(?<![a-z])(?:{_OVERLAYS})(?:$|[-_]+(?:content|body|dialog|container|wrap))"
)
_PARTS = (
    "shar(?:e|ing)|social|related|recommend|newsletter|subscri|promo|advert|sponsor|banner|pagina"
    "|breadcrumb|pager|toolbar|dropdown|popup|modal|sidebar|widget|respond|signature|upsell"
    "|trending|popular|printfooter|catlinks|disqus"
)
_WORDS = "ads?|nav|navbar|menu|toc|tags|cta|footer|actions|buttons|btn|skip"
_NAMES = re.compile(
    rf"{_PARTS}|(?<![a-z])(?:{_WORDS})(?![a-z])|sign-?up|comment-?form|cross-?sell"
    r"|read-?(?:more|next)|more-?(?:from|stories)|author-?(?:bio|box)|jump-?(?:link|to)"
    r"|table-?of-?contents"
)
# Each name that is a sign has one of these.
_KEYWORDS = Keywords(
    f"{_PARTS}|^(?:{_WORDS})$|sign(?:up|$)|cross|read(?:next|$)|more|author|jump|contents"
    f"|note|bibliography|references|{'|'.join(_POSTS)}|{_OVERLAYS}"
)
_MENU = re.compile(
    r"(?<![a-z])(?:nav|navbar|(?:main|sub)?menu|tree|toc|toolbar|jump|skip)(?![a-z])"
)
_PROMPT = re.compile(
    r"(?:(?:jump|skip) to (?:main )?(?:navigation|search|content) ?)+|write a review"
    r"|.*\bbe the first to (?:write|review|comment|reply|rate)\b.*"
    r"|(?:please )?(?:sign|log) ?in (?:or \w+ )?to (?:join|comment|reply|post|leave)\b.*",
    re.IGNORECASE,
)
_MAX_PROMPT, _MAX_BUTTON = 120, 40
_SHOPPING = re.compile(
    r"\W*(?:(?:add|save) to (?:(?:my|your|shopping) )?(?:cart|basket|bag|wish ?list|compare"
    r"|favou?rites)|buy (?:it )?now|quick (?:view|add|shop)|in den warenkorb|ajouter au panier"
    r"|añadir al carrito|aggiungi al carrello|in winkelwagen)\W*",
    re.IGNORECASE,
)
_ALERTING = re.compile(r"notif(?:y|ication)|e-?mail (?:alert|me)|back in stock", re.IGNORECASE)
_FOLDING = frozenset({"aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"})


def signs_of(node: Node) -> int:
    """What its tag and its names say of an element, as bits."""
    signs = FURNITURE if node.tag in ("form", "button") else 0
    if attrs := node.attrs:
        if classes := attrs.get("class"):
            signs |= _signs_of_names(classes)
        # A heading's id, and that of its section, is made of the author's words.
        if "id" in attrs and node.tag in ("div", "ul", "aside"):
            signs |= _signs_of_names(node.get("id"))
        if "role" in attrs:
            signs |= _signs_of_names(node.get("role")) & (NOTES | OVERLAY)
    return signs


@lru_cache(maxsize=16384)
def _signs_of_names(names: str) -> int:
    signs = 0
    for name in filter(_KEYWORDS.are_in, names.split()) if _KEYWORDS.are_in(names) else ():
        signs |= _signs_of_name(name)
    return signs


@lru_cache(maxsize=4096)
def _signs_of_name(name: str) -> int:
    name = name.lower()
    signs = REPLY * (name in _REPLIES) | POST * (name.rstrip("0123456789") in _POSTS)
    signs |= FURNITURE * bool(_NAMES.search(name)) | NOTES * bool(_NOTES.search(name))
    return signs | OVERLAY * bool(_OVERLAY.search(name))


def is_prompt(block: Block) -> bool:
    """Whether it is one of the stock phrases by which a site asks something of its visitor."""
    words = block.words
    is_short = len(words) < _MAX_PROMPT and block.linked > 0 and block.kind is Kind.TEXT
    return is_short and bool(_PROMPT.fullmatch(" ".join(words.split())))


def is_shop_button(block: Block) -> bool:
    if len(block.words) > _MAX_BUTTON or not _SHOPPING.fullmatch(block.words):
        return False
    # It may have no box of its own.
    near = (block.box.node, *(each for each in block.box.node.children[:100] if type(each) is Node))
    own = (each for each in near if each.text(_MAX_BUTTON) == block.words)
    return is_control(block.box) or any(_has_only_controls(each, 3) for each in own)


def asks_for_alert(form: Node, text: str) -> bool:
    """Whether a form that shows `text` only takes an address to send an alert to."""
    if not _ALERTING.search(text):
        return False
    fields = (each for each in form.descendants() if each.tag in ("input", "select", "textarea"))
    shown = [each for each in fields if each.get("type") not in ("hidden", "submit")]
    return len(shown) < 2 and not any(each.get("value") or each.children for each in shown)


def is_menu(box: Box) -> bool:
    return bool(box.node.attrs) and bool(_MENU.search(box.node.get("class")))


def is_control(box: Box) -> bool:
    """Whether all that a box shows is buttons and empty fields."""
    return box.end - box.start == 1 and _has_only_controls(box.node, 3)


def _has_only_controls(node: Node, depth: int) -> bool:
    if node.tag == "button" or node.get("role") == "button" or _is_button(node):
        # One that folds a text is that text's title.
        return _FOLDING.isdisjoint(node.attrs)
    if node.tag == "input":
        return node.get("type") in ("submit", "button", "hidden") or not node.get("value")
    return depth > 0 and all(
        not child.strip() if isinstance(child, str) else _has_only_controls(child, depth - 1)
        for child in node.children
    )


def _is_button(link: Node) -> bool:
    return link.tag in ("a", "span") and not {"btn", "button"}.isdisjoint(link.names().split())
