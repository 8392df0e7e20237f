"""A script's arguments and its value, and files to upload."""

import sketerm_async as sk

from .common import Error

_NODES = {9: "ref: <Document>"}


class InPage:
    """A handle. `_argument` is what the library takes for it."""


def arguments(arg):
    """Playwright's one argument as the library's several."""

    def ours(value, depth=0):
        if isinstance(value, InPage):
            return value._argument
        if isinstance(value, dict) and depth < 20:
            return {key: ours(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list) and depth < 20:
            return [ours(item, depth + 1) for item in value]
        return value

    return () if arg is None else (ours(arg),)


def theirs(value):
    """What JSON cannot hold is a marked dictionary here. Playwright has a form for each."""
    match value:
        case {"__kind": "error"}:
            return Error(value["message"], name=value["name"], stack=value["stack"])
        case {"__kind": "node"}:
            return _NODES.get(value["node_type"], "ref: <Node>")
        case {"__kind": "opaque", "text": "[object Window]"}:
            return "ref: <Window>"
        case {"__kind": "symbol" | "function"}:
            return None
        case dict():
            return {key: theirs(item) for key, item in value.items()}
        case list():
            return [theirs(item) for item in value]
    return value


def uploads(files):
    return [
        sk.FilePayload(file["name"], file["buffer"], file["mimeType"])
        if isinstance(file, dict)
        else file
        for file in (files if isinstance(files, list | tuple) else [files])
    ]
