"""The tools that give a table or a response whole. Their docstrings are what a model reads."""

from typing import Any

import anyio

from .. import Locator
from .._browser.base.faces import core_of
from .._browser.input.commands import ask
from .._browser.input.element.base import steps_of
from .._wire.errors import FailedError
from .._wire.input.commands import BoxScrollTo, Command
from .._wire.secrets.redaction import Redactor, redact_url
from ._answers import Mistake
from ._base import PATIENCE, ToolsBase, ref_of
from ._calls import tool
from ._tabs import AgentTab
from ._view import in_context

_TABLES = ("table", "grid", "treegrid")
_ROWS = "tr, [role=row]"
_MAX_ROWS = 10_000
_CANVAS_SECONDS = 30
_LISTED = 40


class DataTools(ToolsBase):
    @tool("looks")
    async def table(
        self, ref: int | None = None, name: str | None = None, tab: int | None = None
    ) -> str:
        """Give every row of a table or grid, scrolling if it draws only some.

        Args:
            ref: The table's ref. Not needed if the page has one table.
            name: The table's name, in place of a ref.
            tab: By default, the tab used last.
        """
        async with self._tabs.use(tab, acting=False) as used:
            is_given = ref is not None or name
            target = await (ref_of(used, ref, name, _TABLES) if is_given else _only_table(used))
            rows, lack = await _rows(used, target)
        rows = [[self._vault.mask(cell) for cell in row] for row in rows]
        text = "\n".join(" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
        lead = f"Tab {used.number}. {len(rows)} rows, with any header. {lack}".strip()
        return self._answers.write(lead, text, data=rows)

    @tool("looks")
    async def requests(
        self, id: int | None = None, url_contains: str | None = None, tab: int | None = None
    ) -> str:
        """List the requests of the page's scripts, or give one response's body.

        Args:
            id: The number of the request whose body to give.
            url_contains: List only those with this in their address.
            tab: By default, the tab used last.
        """
        async with self._tabs.use(tab, acting=False) as used:
            if id is not None:
                return await self._body(used, id)
            found = [
                {"id": each.seq, "method": each.method, "status": each.status or each.error}
                | {"url": self._vault.mask(redact_url(each.url)), "bytes": each.size}
                for each in await used.page.capture.exchanges()
            ]
        found = [each for each in found if (url_contains or "") in str(each["url"])]
        lines = ["{id}: {method} {url:.300} {status}, {bytes} bytes".format(**e) for e in found]
        cut = f" The last {_LISTED} are shown." * (len(found) > _LISTED)
        lead = f"Tab {used.number}. {len(found)} requests.{cut}"
        return self._answers.write(lead, "\n".join(lines[-_LISTED:]), data=found)

    async def _body(self, tab: AgentTab, id: int) -> str:
        body = await tab.page.capture.body(id)
        try:
            text = body.text()
        except FailedError as error:
            raise Mistake("That body was not kept whole.", error.message) from None
        if "\0" in text:
            raise Mistake(f"That body is {body.size:,} bytes, and no text.")
        text = Redactor().body(text, body.content_type or "")
        return self._answers.write(f"Tab {tab.number}. The body of response {id}:", text)


async def _only_table(tab: AgentTab) -> int:
    nodes = await tab.view.look()
    found = [node for node in nodes if node.role in _TABLES]
    if len(found) != 1:
        advice = f"The page has {len(found)} tables. Give the ref of one."
        raise Mistake(advice, in_context(nodes, found))
    return found[0].id


async def _rows_on_canvas(table: Locator) -> list[Any]:
    rows: dict[int, Any] = {}
    to: BoxScrollTo = "top"
    with anyio.move_on_after(_CANVAS_SECONDS):
        while True:
            drawn = await ask(core_of(table.page), steps_of(table), Command(verb="rows", to=to))
            rows |= {row["index"] or number: row for number, row in enumerate(drawn["rows"])}
            if to != "top" and not drawn["has_moved"]:
                break
            to = "page_down"
    return [rows[index] for index in sorted(rows)]


async def _rows(tab: AgentTab, ref: int) -> tuple[list[list[str]], str]:
    """The cells, and a sentence on what is known to be missing."""
    core, table = core_of(tab.page), tab.page.locator(ref)
    drawn = await ask(core, steps_of(table), Command(verb="rows", patience=PATIENCE))
    rows: list[Any] = drawn["rows"]
    lack = ""
    if drawn["is_on_canvas"]:
        rows = await _rows_on_canvas(table)
    elif drawn["is_partial"]:
        body = table.locator(_ROWS).filter(has=tab.page.locator("td, [role$=cell]"))
        scrolling = Command(verb="collect", max_rows=_MAX_ROWS, patience=PATIENCE)
        found = await ask(core, steps_of(body), scrolling)
        rows = [row for row in rows if row["is_header"]] + found["rows"]
        lack = "" if found["stopped"] == "end" else "There are more: filter the table."
    if drawn["is_on_canvas"] or drawn["is_partial"]:
        # So that the points of the last screenshot hold, and a replay sees the same rows.
        await ask(core, steps_of(table), Command(verb="scroll_back", patience=PATIENCE))
    # A grid with pinned columns has several elements for one row.
    joined: dict[object, list[str]] = {}
    for number, row in enumerate(rows):
        joined.setdefault(row["index"] or -number - 1, []).extend(row["cells"])
    cells = [row for row in joined.values() if row]
    if not cells:
        raise Mistake("That element shows no rows. Try browser_read or browser_screenshot.")
    if not lack and len(cells) < drawn["row_count"] - 1:
        lack = f"The page says that it has {drawn['row_count']}, so look for more pages."
    if max(map(len, cells)) < drawn["column_count"]:
        lack += f" Not all of its {drawn['column_count']} columns are drawn: scroll it sideways."
    return cells, lack
