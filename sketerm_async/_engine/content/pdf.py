"""The `web_print_pdf` tool."""

import asyncio
import base64

from ..._wire.arguments.content import PdfArguments, PdfResult
from .. import cdp
from ..core.destinations import absolute, write_with_digest
from ..core.registry import tool
from ..core.tab import Tab
from ..pictures.screenshots import load_pictures
from .documents import from_document

# Width and height in inches.
_PAPERS = {"default": (8.5, 11), "letter": (8.5, 11), "legal": (8.5, 14), "a4": (8.27, 11.69)}


@tool(PdfArguments, acts=False)
async def web_print_pdf(tab: Tab, arguments: PdfArguments) -> PdfResult:
    """Print the page to a PDF file, replacing any that is there."""
    path = absolute(arguments.path)
    width, height = _PAPERS[arguments.paper]
    command = cdp.Page.PrintToPDF(
        paper_width=width,
        paper_height=height,
        landscape=arguments.landscape,
        print_background=arguments.background,
        prefer_css_page_size=arguments.css_page_size,
    )
    if arguments.no_margins:
        command.margin_top = command.margin_bottom = command.margin_left = command.margin_right = 0
    await load_pictures(tab, arguments.timeout)
    printed = await from_document(tab, lambda: tab.session.send(command))
    data = await asyncio.to_thread(base64.b64decode, printed.data)
    return PdfResult(
        path=str(path),
        bytes=len(data),
        sha256=await asyncio.to_thread(write_with_digest, path, data),
        paper=arguments.paper,
        css_page_size=arguments.css_page_size,
        no_margins=arguments.no_margins,
    )
