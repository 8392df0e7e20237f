"""`web_eval`: scripted values, sent with all the losses of Sketerm's serializer."""

import base64
import json
import math
import re
from collections.abc import Mapping
from typing import Any

import anyio

from ..._browser.sketerm.pooling import FETCH_SCRIPT
from ..._wire.errors import FailedError, InvalidArgsError, SketermError, SketermTimeoutError
from ..._wire.page.evaluation import marked, next_part, revive
from ..._wire.urls import join_url
from .._script import produce
from .._tab import MAX_REDIRECTS, TabState
from .files import absolute_path, write
from .registry import Arguments, Facts, tab_tool

# The parts of `Page.evaluate`'s wrapper that vary: see `_wire.evaluation`.
_WRAPPED = re.compile(
    r"\)\(async\(\)=>\[\((?P<code>.*)\n\)\],(?P<args>null|\"[^\n]*\")\)"
    r"(?:\.then\(text=>[^\n]*\(text,'(?P<key>\w+)',(?P<limit>\d+)\)\))?\Z",
    re.DOTALL,
)

_WIDEST_ESCAPE = 7
_MAX_ITEMS = 200
_MAX_DEPTH = 6
_MAX_INLINE_STRING = 256_000
_MAX_FILE_STRING = 4_194_304


def _lossy(value: Any, max_string: int, depth: int = 0) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return {"__kind": "number", "text": json.dumps(value)}
    if isinstance(value, str) and len(value) > max_string:
        cut = {"text": value[:max_string], "total_chars": len(value), "truncated": True}
        return {"__kind": "string", **cut}
    if not isinstance(value, Mapping | list | tuple):
        return value
    if depth >= _MAX_DEPTH:
        return {"__kind": "truncated", "note": f"max depth {_MAX_DEPTH}"}
    over = len(value) - _MAX_ITEMS
    if isinstance(value, Mapping):
        pairs = list(value.items())[:_MAX_ITEMS]
        kept = {key: _lossy(item, max_string, depth + 1) for key, item in pairs}
        return {**kept, "__truncated": f"{over} more keys"} if over > 0 else kept
    items = [_lossy(item, max_string, depth + 1) for item in value[:_MAX_ITEMS]]
    return [*items, {"__kind": "truncated", "note": f"{over} more items"}] if over > 0 else items


def _json(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


class Threw(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(json.dumps({"error": message}))


def _fetched(tab: TabState, url: str, limit: int) -> list[object]:
    """The value of the script with which a crawl reads robots.txt and sitemaps on a Sketerm."""
    for _ in range(MAX_REDIRECTS + 1):
        resource = tab.world.resource(url)
        if resource.location is None:
            break
        url = join_url(url, resource.location)
    if resource.error or resource.location:
        raise Threw("TypeError: Failed to fetch")
    body = base64.b64encode(resource.data[:limit]).decode()
    return [resource.status, [["content-type", resource.content_type]], body, len(resource.data)]


async def scripted(tab: TabState, code: str, args: list[Any]) -> Any:
    if code == FETCH_SCRIPT:
        return _fetched(tab, *args)
    for fragment, source in reversed(tab.world.evals):
        if fragment in code:
            try:
                return await produce(source, *args)
            except (SketermError, AssertionError):
                raise
            except Exception as error:
                raise Threw(f"{type(error).__name__}: {error}") from error
    known = {"document.title": tab.document.title, "location.href": tab.document.url}
    if code.strip() in known:
        return known[code.strip()]
    raise Threw("the scripted server runs no JavaScript: give this script a value with on_eval")


async def _run(tab: TabState, script: str) -> Any:
    if parts := tab.eval_parts.get(script):
        return parts.pop(0)
    if (wrapped := _WRAPPED.search(script)) is None:
        try:
            return await scripted(tab, script, [])
        except Threw as error:
            raise FailedError(f"the page threw: {error}") from None
    args = revive(json.loads(json.loads(wrapped["args"]) or "[]"))
    try:
        status, text = "M", _json(marked(await scripted(tab, wrapped["code"], args))).decode()
    except Threw as error:
        status, text = "E", str(error)
    answer = f"{status}{json.dumps(tab.document.title)}\n{text}"
    if not wrapped["key"] or len(_json(answer)) <= int(wrapped["limit"]):
        return answer
    size = int(wrapped["limit"]) // _WIDEST_ESCAPE
    first, *middle, last = (answer[at : at + size] for at in range(0, len(answer), size))
    tab.eval_parts[next_part(wrapped["key"])] = [*(f"+{part}" for part in middle), f".{last}"]
    return f"+{first}"


@tab_tool("web_eval")
async def evaluate(tab: TabState, arguments: Arguments) -> Facts:
    if ("code" in arguments) == ("body" in arguments):
        raise InvalidArgsError("give exactly one of code and body")
    with anyio.move_on_after(arguments["timeout_ms"] / 1000) as deadline:
        value = await _run(tab, arguments.get("code", "") + arguments.get("body", ""))
    if deadline.cancelled_caught:
        raise SketermTimeoutError(f"the script did not finish in {arguments['timeout_ms']} ms")
    if "out_file" in arguments:
        value = _lossy(value, _MAX_FILE_STRING)
        is_text = isinstance(value, str)
        data = value.encode(errors="replace") if is_text else _json(value)
        facts = {"out_file": arguments["out_file"], "format": "text" if is_text else "json"}
        return {"evaluated": True, **facts, **write(absolute_path(arguments["out_file"]), data)}
    wrapped = {"value": _lossy(value, _MAX_INLINE_STRING)}
    tab.last_eval, limit = _json(wrapped), arguments["max_chars"]
    facts = {"evaluated": True, "inline_limit": limit}
    total = len(tab.last_eval)
    if total <= limit:
        return {**facts, "value": wrapped}
    if arguments["strict"]:
        raise InvalidArgsError(f"the result has {total} bytes, and max_chars is {limit}")
    return {
        **facts,
        "value_text": tab.last_eval[:limit].decode(errors="replace"),
        "truncated": True,
        "total_chars": total,
        "pages": math.ceil(total / 8000),
    }
