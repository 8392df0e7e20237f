"""A tab's captured exchanges."""

from ..._wire.network.capture_bodies import inline
from ..._wire.network.capture_store import required
from .._tab import TabState
from .files import absolute_path, write
from .registry import Arguments, Facts, tab_tool


@tab_tool("web_capture")
def capture(tab: TabState, arguments: Arguments) -> Facts:
    store = required(tab.capture)
    if "seq" in arguments:
        data, facts = store.body(arguments["seq"], arguments["part"])
        if "out_file" not in arguments:
            return facts | inline(data, facts["encoding"], arguments["max_bytes"])
        file = arguments["out_file"]
        return facts | write(absolute_path(file), data) | {"out_file": file}
    facts = store.listing(arguments["since"], arguments["max"], arguments["include_in_flight"])
    if "out_dir" in arguments:
        folder = absolute_path(arguments["out_dir"])
        folder.mkdir(parents=True, exist_ok=True)
        for row, name, data in store.files(facts):
            row |= {"path": str(folder / name), "file_bytes": len(data)}
            row["sha256"] = write(folder / name, data)["sha256"]
    return facts


@tab_tool("web_capture_set")
def capture_set(tab: TabState, arguments: Arguments) -> Facts:
    facts = required(tab.capture).change(arguments["action"], arguments.get("upto", 0))
    tab.changed.notify()
    return facts
