"""Giving a public class the name that users know it by, and importing it by that name."""

from typing import TypeVar

import sketerm_async

from .collection import no_collection

C = TypeVar("C", bound=type)


def public(cls: C) -> C:
    """Show `cls` as `sketerm_async.X` in tracebacks, reprs and pickles.

    The annotations of its fields are then looked up in `sketerm_async`, so they must be real
    objects or public names: a module with such a class cannot postpone its annotations.
    """
    package, _, rest = cls.__module__.partition(".")
    part = rest.partition(".")[0]
    cls.__module__ = package if part.startswith("_") else f"{package}.{part}"
    return cls


def import_public(name: str) -> None:
    """For a large part of the client, which is imported while something else is waited for."""
    with no_collection():
        getattr(sketerm_async, name)
