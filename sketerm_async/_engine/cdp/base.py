"""What every command, event and object of the protocol has."""

import functools
from typing import Any, Generic, TypeVar, get_args

import msgspec

R_co = TypeVar("R_co", covariant=True)

EVENTS: dict[str, type["Event"]] = {}


class Data(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """A field at its default is not sent, so an optional one of a command defaults to None."""


class Event(Data):
    """It is named by where it stands: `Page.LoadEventFired` is `Page.loadEventFired`."""

    def __init_subclass__(cls) -> None:
        if Event in cls.__bases__:
            EVENTS[method_of(cls)] = cls


class Command(Data, Generic[R_co]):
    """Named as an event is. `R_co` is its result, or None if we have no use for that."""


@functools.cache
def method_of(kind: type) -> str:
    domain, _, name = kind.__qualname__.partition(".")
    return f"{domain}.{name[0].lower()}{name[1:]}"


@functools.cache
def result_of(command: type) -> Any:
    (result,) = get_args(vars(command)["__orig_bases__"][0])
    return None if result is type(None) else result
