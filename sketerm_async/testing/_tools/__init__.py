"""What each tool does when no test has scripted it. Importing a family registers its tools."""

from . import (
    acting,
    as_engine,
    capture,
    files,
    locators,
    logs,
    policies,
    profiles,
    reading,
    scripts,
    streams,
    tabs,
    tree,
)
from .registry import ENGINE_HANDLERS, HANDLERS, IMAGE

__all__ = [
    "ENGINE_HANDLERS",
    "HANDLERS",
    "IMAGE",
    "acting",
    "as_engine",
    "capture",
    "files",
    "locators",
    "logs",
    "policies",
    "profiles",
    "reading",
    "scripts",
    "streams",
    "tabs",
    "tree",
]
