"""Text, links and pictures of a page."""

import hashlib
import io
from html import escape

import lxml.html

from ..._reader.reading import read_html
from ..._wire.errors import InvalidArgsError, NotFoundError, UnavailableError
from .._document import Element, is_visible, text_of
from .._tab import TabState
from .registry import IMAGE, Arguments, Facts, tab_tool

_AREAS = ("nav", "header", "main", "footer", "aside")
_MIN_MAIN_CHARACTERS = 40


def _markup(elements: list[Element]) -> str:
    return "".join(lxml.html.tostring(e, encoding="unicode", with_tail=False) for e in elements)


def _page_of(key: str, text: str, arguments: Arguments) -> Facts:
    data, start = text.encode(), arguments["offset"]
    piece = data[start : start + max(arguments["max_chars"], 4)].decode(errors="ignore")
    end = start + len(piece.encode())
    return {
        key: piece,
        "offset": start,
        "max_chars": arguments["max_chars"],
        "more": end < len(data),
        "next_offset": end if end < len(data) else None,
        "total_chars": len(data),
        "content_sha256": hashlib.sha256(data).hexdigest(),
    }


def links_in(tab: TabState, scope: list[Element]) -> list[Facts]:
    return [
        {
            "text": text_of(link),
            "href": tab.document.absolute(link.get("href")),
            "area": next((area.tag for area in link.iterancestors(*_AREAS)), "other"),
            "visible": is_visible(link),
        }
        for element in scope
        for link in element.iter("a", "area")
        if link.get("href") is not None
    ]


@tab_tool("web_read")
def read(tab: TabState, arguments: Arguments) -> Facts:
    document, mode, selector = tab.document, arguments["mode"], arguments.get("selector")
    scope = document.select(selector) if selector else [document.root.body]
    if not scope:
        raise NotFoundError(f"the selector {selector!r} matches nothing")
    facts: Facts = {"mode": mode}
    if mode == "links":
        links, start = links_in(tab, scope), arguments["offset"]
        end = start + arguments["max_items"]
        more = end < len(links)
        facts |= {"links": links[start:end], "link_count": len(links), "offset": start}
        return facts | {"more": more, "next_offset": end if more else None}
    if mode == "raw":
        source = _markup(scope) if selector else document.html
        return facts | {"body_source": "dom"} | _page_of("body", source, arguments)
    if mode != "text":
        raise UnavailableError(f"the scripted server has no {mode} mode: script the answer")
    if not selector and not arguments["include_chrome"]:
        mains = document.root.iter("article", "main")
        scope = [main for main in mains if len(text_of(main)) > _MIN_MAIN_CHARACTERS][:1] or scope
    text = read_html(
        f"<title>{escape(document.title)}</title>{_markup(scope)}",
        url=document.absolute("") if "://" in document.url else None,
        whole_page=True,
    ).markdown
    facts |= {"body_source": "reader", "reader_ids": False}
    return facts | _page_of("markdown", text, arguments)


def blank_picture(size: tuple[int, int], kind: str) -> bytes:
    """A white picture: the scripted server lays nothing out."""
    from PIL import Image

    encoded = io.BytesIO()
    Image.new("RGB", size, "white").save(encoded, kind)
    return encoded.getvalue()


def image(size: tuple[int, int], kind: str) -> Facts:
    data = blank_picture(size, kind)
    return {"width": size[0], "height": size[1], "bytes": len(data), IMAGE: (f"image/{kind}", data)}


@tab_tool("web_screenshot")
def screenshot(tab: TabState, arguments: Arguments) -> Facts:
    return image(tab.frame_size, "png")


@tab_tool("web_frame")
async def frame(tab: TabState, arguments: Arguments) -> Facts:
    since, kind = arguments["since"], arguments["format"]
    if since < 0:
        raise InvalidArgsError("since cannot be negative")
    if not await tab.until(lambda: tab.paints + 1 != since, arguments["timeout_ms"]):
        return {"frame": since, "unchanged": True, "format": kind}
    width, height = tab.frame_size
    shown = min(width, arguments.get("max_width", width))
    return {
        "frame": tab.paints + 1,
        "unchanged": False,
        "format": kind,
        "viewport_width": tab.viewport[0],
        "viewport_height": tab.viewport[1],
        **image((shown, height * shown // width), kind),
    }
