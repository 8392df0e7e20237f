"""The console, the request log and the page review."""

import time

from ..._wire.errors import NotFoundError
from ..._wire.tree.nodes import CONTROL_ROLES
from .._tab import TabState
from .registry import Arguments, Facts, tab_tool

_KEPT_LINES = 200
_KEPT_REQUESTS = 128
_LANDMARKS = ("main", "navigation", "banner", "contentinfo", "complementary", "form", "region")


@tab_tool("web_console")
def console(tab: TabState, arguments: Arguments) -> Facts:
    dropped = max(len(tab.console) - _KEPT_LINES, 0)
    rows = list(enumerate(tab.console, 1))[max(dropped, arguments["since"]) :][-arguments["max"] :]
    facts: Facts = {"count": len(rows), "dropped": dropped}
    facts["last_id"] = rows[-1][0] if rows else arguments["since"]
    if rows:
        facts["lines"] = "".join(f"[{n}] {level}: {text}\n" for n, (level, text) in rows)
    return facts


@tab_tool("web_network")
def network(tab: TabState, arguments: Arguments) -> Facts:
    states = {"enable": True, "disable": False, "toggle": not tab.blocking}
    tab.blocking = states.get(arguments.get("action", ""), tab.blocking)
    facts = {
        "blocking_enabled": tab.blocking,
        "blocked": sum(entry["blocked"] for entry in tab.requests),
        "total_requests": len(tab.requests),
        "rules_loaded": 0,
    }
    if "action" in arguments:
        return facts
    lost, since = max(len(tab.requests) - _KEPT_REQUESTS, 0), arguments.get("since")
    held = tab.requests[max(lost, since or 0) :]
    rows = held[-arguments["max"] :] if since is None else held[: arguments["max"]]
    return {
        **facts,
        "requests": rows,
        "next_seq": rows[-1]["seq"] if rows else since or 0,
        "more": since is not None and len(rows) < len(held),
        "log_detail": True,
        "dropped": 0 if since is None else max(lost - since, 0),
    }


@tab_tool("web_inspect")
def inspect(tab: TabState, arguments: Arguments) -> Facts:
    nodes, document = tab.walk(), tab.document
    if "selector" in arguments:
        if not (scope := document.select(arguments["selector"])):
            raise NotFoundError(f"the selector {arguments['selector']!r} matches nothing")
        inside = {document.id_of(element) for element in scope[0].iter()}
        nodes = [node for node in nodes if node.id in inside]
    nodes = [node for node in nodes if node.role in (*CONTROL_ROLES, *_LANDMARKS)]
    elements = [
        {"ref": node.id, "tag": getattr(document.element(node.id), "tag", ""), "attributes": {}}
        | {"role": node.role, "name": node.name, "focusable": node.role in CONTROL_ROLES}
        for node in nodes
    ]
    errors = [
        {"id": n, "message": text}
        for n, (level, text) in enumerate(tab.console, 1)
        if level in ("error", "fatal")
    ]
    inspection = {
        "url": document.url,
        "viewport": {"width": tab.viewport[0], "height": tab.viewport[1]},
        "elements": elements,
        "focus": next((node.id for node in nodes if "focused" in node.states), None),
        "landmarks": [node.id for node in nodes if node.role in _LANDMARKS],
        "controls": [node.id for node in nodes if node.role in CONTROL_ROLES],
        "issues": [],
        "page_errors": [],
        "truncated": False,
    }
    return {
        "captured_at_ms": int(time.time() * 1000),
        "inspection": inspection,
        "console_available": True,
        "console_errors": errors,
    }
