"""The tools that give Markdown."""

from collections import OrderedDict

import msgspec

from ..._wire.page.navigation import without_credentials
from ..core import Service
from ..failures import Failure
from ..markdown import MarkdownFields, MarkdownPage
from . import arguments
from .layout import UNTRUSTED, check_piece_size, one_line, piece

_KEPT = 8
_LINE = 500


class MarkdownTools:
    """The last pages are kept, so that the pieces of one are of the same load."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._kept: OrderedDict[bytes, MarkdownPage] = OrderedDict()

    async def one(self, given: arguments.Markdown) -> str:
        check_piece_size(given.max_chars)
        page = self._kept.get(_key(given.url, given)) if given.offset else None
        page = page or await self._service.read(given)
        self._keep(_key(given.url, given), page)
        return f"{UNTRUSTED}\n{_shown(page, given.offset, given.max_chars)}"

    async def several(self, given: arguments.MarkdownBatch) -> str:
        check_piece_size(given.max_chars)
        parts = [UNTRUSTED]

        async def deliver(index: int, outcome: MarkdownPage | Failure) -> None:
            url = given.urls[index]
            parts.append(f"== {index + 1}. {one_line(without_credentials(url), _LINE)}")
            if isinstance(outcome, Failure):
                parts.append(f"FAILED: {one_line(outcome.message, _LINE)}")
            else:
                self._keep(_key(url, given), outcome)
                parts.append(_shown(outcome, 0, given.max_chars))

        await self._service.read_each(given, deliver)
        return "\n".join(parts)

    def _keep(self, key: bytes, page: MarkdownPage) -> None:
        self._kept[key] = page
        self._kept.move_to_end(key)
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)


def _key(url: str, fields: MarkdownFields) -> bytes:
    return msgspec.json.encode([url, fields.options()])


def _shown(page: MarkdownPage, offset: int, max_chars: int | None) -> str:
    about, check = page.metadata, page.anti_bot
    facts = {
        "url": page.final_url,
        "status": str(page.status_code),
        "title": page.title,
        "author": about and about.author,
        "published": about and about.published,
        "anti-bot": check and f"{check.vendor or 'unknown'} {check.kind}, unresolved",
        "warnings": "; ".join(page.warnings),
    }
    head = "".join(f"{name}: {one_line(str(v), _LINE)}\n" for name, v in facts.items() if v)
    return head + piece(page.markdown, offset, max_chars).removeprefix(UNTRUSTED)
