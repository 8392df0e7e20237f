"""An article from a server that gives only Markdown and HTML."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec.structs import replace

from ..._reader.article import Article
from ..._reader.layout.marks import SUB, SUB_END, SUP, SUP_END
from ..._reader.reading import read_html
from ..._reader.writing.inline import as_text
from ..._wire.arguments.content import ContentArguments
from ..._wire.page.navigation import without_credentials
from ..._wire.urls import join_url

_PARSER = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
_PARSER.normalizeLink = lambda url: url  # type: ignore[method-assign]
_PARSER.disable("html_block")
_SCRIPTS = {"<sup>": SUP, "</sup>": SUP_END, "<sub>": SUB, "</sub>": SUB_END}
_SCRIPTS |= dict.fromkeys(("<del>", "</del>"), "~~")
_GROUPS = ("bullet_list", "ordered_list", "table")


def article_of(
    markdown: str | None, html: str, url: str, title: str, wanted: ContentArguments
) -> Article:
    """With the server's `markdown` if there is any, and otherwise with our own."""
    own = read_html(
        html,
        url=url if "://" in url else None,
        whole_page=wanted.include_chrome,
        selector=wanted.selector if markdown is None else None,
        exclude=wanted.exclude,
        links=wanted.links,
        images=wanted.images,
    )
    if markdown is None:
        return replace(own, url=url)
    text, links = _text_and_links(markdown, url, title)
    return Article(
        url=url,
        title=title,
        markdown=markdown,
        text=text,
        links=links,
        metadata=own.metadata,
        anchors=_anchors(markdown, own),
    )


def _anchors(markdown: str, own: Article) -> tuple[tuple[int, str], ...]:
    """Those of our own Markdown, for the lines that the server wrote alike."""
    lines = own.markdown.split("\n")
    waiting: dict[str, list[str]] = {}
    for line, anchor in reversed(own.anchors):
        waiting.setdefault(lines[line], []).append(anchor)
    numbered = enumerate(markdown.split("\n"))
    return tuple((at, waiting[line].pop()) for at, line in numbered if waiting.get(line))


def _text_and_links(markdown: str, base_url: str, title: str) -> tuple[str, tuple[str, ...]]:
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
    absolute = filter(None, (without_credentials(join_url(base_url, href)) for href in links))
    return "".join(out).strip("\n"), tuple(dict.fromkeys(absolute))


def _inline(tokens: list[Token], links: list[str]) -> str:
    pieces: list[str] = []
    for token in tokens:
        match token.type:
            case "text" | "code_inline":
                pieces.append(token.content)
            case "html_inline":
                pieces.append(_SCRIPTS.get(token.content, token.content))
            case "softbreak" | "hardbreak":
                pieces.append("\n")
            case "s_open" | "s_close":
                pieces.append("~~")
            case "link_open":
                links.append(str(token.attrs["href"]))
    return as_text("".join(pieces))
