"""Playwright's async API, renamed and reshaped onto the public API of sketerm_async.

It adds no behaviour: what the library lacks raises `NoCounterpart`. Each module has one subject.
"""

import importlib
import pkgutil

_MODULES = [
    importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
]


def __getattr__(name):
    """A name from any module here. The others are only annotations or typed dicts to the suite."""
    if name.startswith("_"):
        raise AttributeError(name)
    return next((vars(module)[name] for module in _MODULES if name in vars(module)), dict)
