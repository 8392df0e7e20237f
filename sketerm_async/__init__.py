"""Drive many browser pages at once from asyncio or trio, and leave nothing behind."""

import lazy_loader

# Annotations of public classes are looked up here, and name each other as `sketerm_async.Page`.
import sketerm_async  # noqa: F401

# The public names are listed once, in __init__.pyi, and load on first use: the engine and the
# command line share this package and must not pay for the parts they do not run.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
