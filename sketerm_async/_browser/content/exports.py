"""Writing a page, or a value in it, to a file."""

from __future__ import annotations

from typing import Any, Literal, get_args

import anyio.to_thread

from ..._wire.arguments.content import PdfArguments
from ..._wire.codec import encode, parse
from ..._wire.errors import InvalidArgsError
from ..base.faces import PageBase
from ..base.saving import PathLike, SavedFile, absolute, make_folder, save
from ..base.scripts import ScriptMethods
from ..network.download import digest_of

Paper = Literal["a4", "letter", "legal"]
"""A paper size for `Page.pdf`."""


class ExportMethods(ScriptMethods, PageBase):
    """Writing to files."""

    async def pdf(
        self,
        path: PathLike,
        *,
        paper: Paper | None = None,
        landscape: bool = False,
        background: bool = True,
        margins: bool = True,
        css_page_size: bool | None = None,
        timeout: float | None = None,
    ) -> SavedFile:
        """Save the page as a PDF at `path`, replacing any file there.

        `paper` is `"a4"`, `"letter"` (the default) or `"legal"`. With `css_page_size`, the page's
        own `@page { size }` overrides `paper` and `landscape`; that is the default unless you give
        one of those, or the server does not support it. The engine raises `NavigationError` if the
        page never loaded.
        """
        place = absolute(path)
        size: Any = paper.lower() if isinstance(paper, str) else paper
        if size not in (None, *get_args(Paper)):
            raise InvalidArgsError(f"paper must be {', '.join(get_args(Paper))}, not {paper!r}")
        if css_page_size or (css_page_size is None and not (paper or landscape)):
            report = self._core.backend.report
            if report.web_print_pdf_css_page is None:
                # A Sketerm knows only once its engine has started.
                report = await self.browser.capabilities()
            if css_page_size:
                self._core.backend.require("web_print_pdf_css_page", "css_page_size=True")
            css_page_size = bool(report.web_print_pdf_css_page)
        arguments = PdfArguments(
            path=str(place),
            paper=size or "default",
            landscape=landscape,
            background=background,
            no_margins=not margins,
            css_page_size=bool(css_page_size),
        )
        await make_folder(place.parent)
        facts = (await self._core.call(arguments, timeout=timeout)).facts
        sha256 = facts.get("sha256") or await digest_of(place)
        return SavedFile(place, parse(facts.get("bytes"), int), sha256)

    async def evaluate_to_file(
        self, path: PathLike, code: str, *args: object, timeout: float | None = None
    ) -> SavedFile:
        """Run JavaScript as `evaluate` does, and write its result to `path`.

        A string is written as UTF-8 text, and anything else as JSON. If the script throws, an
        existing file is left unchanged.
        """
        place = absolute(path)
        # Sketerm's own `out_file` cuts arrays at 200 items and does not say so.
        value = await self.evaluate(code, *args, timeout=timeout)
        to_bytes = str.encode if isinstance(value, str) else encode
        return await save(place, await anyio.to_thread.run_sync(to_bytes, value))
