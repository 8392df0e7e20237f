"""What each tool does when no test has scripted it. Importing a family registers its tools."""

from . import acting
from . import capture
from . import files
from . import logs
from . import policies
from . import profiles
from . import reading
from . import scripts
from . import streams
from . import tabs
from . import tree
from .registry import HANDLERS, IMAGE

__all__ = [
    "HANDLERS",
    "IMAGE",
    "acting",
    "capture",
    "files",
    "logs",
    "policies",
    "profiles",
    "reading",
    "scripts",
    "streams",
    "tabs",
    "tree",
]
