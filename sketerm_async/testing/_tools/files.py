"""Tools that write files. They really do."""

import hashlib
import itertools
from pathlib import Path

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.network.kinds import ResourceType
from ..._wire.page.file_names import name_from_url
from ..._wire.urls import join_url
from .._tab import MAX_REDIRECTS, TabState
from .reading import blank_picture
from .registry import Arguments, Facts, tab_tool


def absolute_path(text: str) -> Path:
    if not Path(text).is_absolute():
        raise InvalidArgsError(f"{text} is not an absolute path")
    return Path(text)


def write(path: Path, data: bytes) -> Facts:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise IOFailedError(f"cannot write {path}: {error.strerror}") from None
    return {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def _unused_path(directory: Path, url: str) -> Path:
    first = directory / name_from_url(url)
    numbered = (first.with_stem(f"{first.stem} ({n})") for n in itertools.count(2))
    return next(path for path in itertools.chain([first], numbered) if not path.exists())


def _download(tab: TabState, url: str, path: Path) -> Facts:
    item = {"url": url, "path": str(path), "bytes": 0, "sha256": "", "reason": ""}
    for _ in range(MAX_REDIRECTS):
        if reason := tab.refusal(url, ResourceType.OTHER, hop=url != item["url"]):
            return item | {"state": "failed", "reason": f"blocked by policy ({reason})"}
        resource = tab.world.resource(url)
        if resource.location is None:
            break
        url = join_url(url, resource.location)
    if resource.error or resource.status >= 300:
        return item | {"state": "failed", "reason": resource.error or f"HTTP {resource.status}"}
    return item | {"state": "done"} | write(path, resource.data)


@tab_tool("web_download")
def download(tab: TabState, arguments: Arguments) -> Facts:
    given = {"url", "urls", "path", "dir"} & arguments.keys()
    if not given & {"url", "urls"}:
        return {"downloads": tab.downloads, "listing": True}
    if given == {"url", "path"}:
        items = [_download(tab, arguments["url"], absolute_path(arguments["path"]))]
    elif given in ({"url", "dir"}, {"urls", "dir"}):
        directory = absolute_path(arguments["dir"])
        directory.mkdir(parents=True, exist_ok=True)
        urls = arguments.get("urls") or [arguments["url"]]
        items = [_download(tab, url, _unused_path(directory, url)) for url in urls]
    else:
        raise InvalidArgsError("give url with path or dir, or urls with dir")
    tab.downloads += items
    done = sum(item["state"] == "done" for item in items)
    facts = {"downloads": items, "completed": done, "failed": len(items) - done, "unfinished": 0}
    if len(items) == 1:
        facts |= {key: items[0][key] for key in ("path", "state", "bytes", "sha256")}
    return facts


@tab_tool("web_print_pdf")
def print_pdf(tab: TabState, arguments: Arguments) -> Facts:
    written = write(absolute_path(arguments["path"]), blank_picture((595, 842), "pdf"))
    echoed = ("path", "paper", "css_page_size", "no_margins")
    return written | {name: arguments[name] for name in echoed}
