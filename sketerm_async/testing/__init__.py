"""Test code that drives a browser, without one: a scripted server and an in-memory transport."""

import lazy_loader

# pytest imports this package in every run, for the plugin, so nothing loads until it is used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
