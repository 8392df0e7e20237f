"""What differs between POSIX and Windows. Both folders have the same modules, with the same names.

`from .._platform import filesystem` gives this system's module, and imports no other. The POSIX
modules document each name. The Windows modules say only what is different there.
"""

import importlib
import sys

_SYSTEM = "windows" if sys.platform == "win32" else "posix"
_MODULES = ("channels", "console", "filesystem", "pipes", "processes", "sockets")


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{_SYSTEM}.{name}")
