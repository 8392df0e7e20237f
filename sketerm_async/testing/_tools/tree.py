"""Snapshots and queries."""

from ..._wire.errors import NotFoundError
from ..._wire.tree.queries import run_query
from ..._wire.tree.writer import subtree_span, tree_header, tree_lines
from .._document import text_of
from .._tab import TabState, within_budget
from .registry import Arguments, Facts, tab_tool


@tab_tool("web_snapshot")
def snapshot(tab: TabState, arguments: Arguments) -> Facts:
    budget, detail = arguments["max_chars"], arguments["detail"]
    if arguments["mode"] != "peek" and "scope" not in arguments:
        facts = tab.tree("snapshot", full=arguments["mode"] == "full", budget=budget, detail=detail)
        unchanged = facts["kind"] == "delta" and facts["snapshot"].count("\n") == 1
        return {**facts, "unchanged": True} if unchanged else facts
    nodes = tab.walk()
    facts = {"document": tab.documents, "revision": tab.revision}
    if arguments["mode"] == "peek":
        return {**facts, "kind": "delta", "snapshot": "", "unchanged": True}
    if (span := subtree_span(nodes, arguments["scope"])) is None:
        raise NotFoundError(f"scope [{arguments['scope']}] is not on the page")
    header = tree_header(tab.documents, tab.revision, tab.document.url, arguments["scope"])
    lines = [header, *tree_lines(nodes[span], detail)]
    return {**facts, "kind": "full", **within_budget("snapshot", lines, budget)}


@tab_tool("web_query")
def query(tab: TabState, arguments: Arguments) -> Facts:
    kind, arg = arguments["kind"], arguments.get("arg", "")
    return {"kind": kind, "arg": arg, "matches": run_query(tab.walk(), kind, arg)}


@tab_tool("web_expand")
def expand(tab: TabState, arguments: Arguments) -> Facts:
    start = arguments["offset"]
    end = start + arguments["len"]
    facts = {"id": arguments["id"], "offset": start}
    if arguments["id"] == 0:
        if tab.last_eval is None:
            raise NotFoundError("this tab has no eval result")
        text = tab.last_eval[start:end].decode(errors="replace")
        return {**facts, "source": "eval", "text": text, "total_chars": len(tab.last_eval)}
    if (element := tab.document.element(arguments["id"])) is None:
        raise NotFoundError(f"unknown id {arguments['id']}")
    units = text_of(element).encode("utf-16-le")
    text = units[2 * start : 2 * end].decode("utf-16-le", errors="surrogatepass")
    return {**facts, "text": text, "total_chars": len(units) // 2}
