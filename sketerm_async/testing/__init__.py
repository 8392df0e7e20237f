"""Test code that drives a browser, without one: a scripted server and an in-memory transport."""

import lazy_loader

# pytest imports this package in every run, for the plugin, so nothing loads until it is used.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name.startswith("Scripted"):
        from .._wire.extras import require_extra

        require_extra("testing", "the scripted server")
    return _load(name)
