"""The plain text and links of Markdown, for a server that gives nothing else."""

from contextlib import suppress
from urllib.parse import urljoin

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.normalizeLink = lambda url: url  # type: ignore[method-assign]
_GROUPS = ("bullet_list", "ordered_list", "table")


def text_and_links(markdown: str, base_url: str, title: str) -> tuple[str, tuple[str, ...]]:
    """The text, laid out as the engine's is, and the absolute URL of each link."""
    out: list[str] = []
    links: list[str] = []
    gap, depth = "", 0
    tokens = _PARSER.parse(markdown)
    # The server adds the title as a heading. It stays if the content has no heading of its own,
    # since it may then be that heading.
    if sum(t.tag == "h1" for t in tokens) > 2 and _inline(tokens[1].children or [], []) == title:
        del tokens[:3]
    for token in tokens:
        if token.type.rpartition("_")[0] in _GROUPS:
            depth += token.nesting
            gap = gap if depth else "\n\n"
        elif token.type == "tr_close":
            gap = "\n"
        elif token.type in ("th_close", "td_close"):
            gap = "\t"
        elif token.type in ("inline", "fence", "code_block"):
            inline = token.children
            text = token.content.rstrip("\n") if inline is None else _inline(inline, links)
            out += [gap, text]
            gap = "\n" if depth else "\n\n"
    absolute = []
    for href in links:
        with suppress(ValueError):  # A page may write anything in an href.
            absolute.append(urljoin(base_url, href))
    return "".join(out).strip("\n"), tuple(dict.fromkeys(absolute))


def _inline(tokens: list[Token], links: list[str]) -> str:
    pieces: list[str] = []
    for token in tokens:
        match token.type:
            case "text" | "code_inline":
                pieces.append(token.content)
            case "softbreak" | "hardbreak":
                pieces.append("\n")
            case "link_open":
                links.append(str(token.attrs["href"]))
    return "".join(pieces)
