"""Named profiles. They hold nothing, and last as long as the server."""

from ..._wire.errors import ConflictError, NotFoundError
from ..._wire.page.profile_names import check_profile_name
from .._web import persistence
from .._world import World
from .registry import Arguments, Facts, tool


def _views(world: World, name: str) -> int:
    return sum(tab.options.get("profile") == name for tab in world.tabs.values())


def _require(world: World, name: str) -> None:
    check_profile_name(name)
    if name not in world.profiles:
        raise NotFoundError(f"there is no profile named {name}")


@tool("web_profiles")
def list_profiles(world: World, arguments: Arguments) -> Facts:
    profiles = [
        {"name": name, "context": context, "views": _views(world, name), "live": True}
        | {"persistence": persistence("named", name)}
        for name, context in world.profiles.items()
    ]
    facts = {"profiles": profiles, "contexts_supported": True}
    return facts | {"default_persistence": persistence("default")}


@tool("web_profile_reset")
def reset(world: World, arguments: Arguments) -> Facts:
    name = arguments["profile"]
    _require(world, name)
    if _views(world, name):
        raise ConflictError(f"a tab still uses the profile {name}")
    erased = {"identity": "named", "profile": name, "store": None, "store_removed": None}
    facts = {"profile": name, "deleted": True, "erased": erased}
    return facts | {"retired_context": world.profiles.pop(name)}


@tool("web_profile_save")
def save(world: World, arguments: Arguments) -> Facts:
    if "profile" in arguments:
        _require(world, arguments["profile"])
    facts = {"saved": True, "engine_running": True, "profiles": list(world.profiles)}
    return facts | {"default_persistence": persistence("default")}
