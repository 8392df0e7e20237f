"""What each tool does when no test has scripted it. Importing a family registers its tools."""

from . import (
    acting,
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
from .registry import HANDLERS, IMAGE

__all__ = [
    "HANDLERS",
    "IMAGE",
    "acting",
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
