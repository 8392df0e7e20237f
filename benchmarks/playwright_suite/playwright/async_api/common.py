"""What every subject needs: errors, units, options, and blocks that stay open between calls."""

import asyncio
import contextlib
import datetime
import functools
import inspect
import os

import sketerm_async as sk

# Seconds for a call that is given no timeout. Playwright's 30 would make each failure slow.
TIMEOUT = float(os.environ.get("CALL_TIMEOUT", 6))


class Log:
    """What the present test has met, for its verdict."""

    @classmethod
    def reset(cls):
        cls.missing, cls.wording, cls.background, cls.blocked = [], [], [], None


Log.reset()


class NoCounterpart(Exception):
    """The test uses something that the library does not have."""


def missing(feature):
    Log.missing.append(feature)
    if Log.blocked:
        Log.blocked.set()
    raise NoCounterpart(feature)


class Base:
    """Any member that a subclass does not define has no counterpart."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        missing(f"{type(self).__name__}.{name}")


class Record(Base):
    """Plain fields."""

    def __init__(self, **fields):
        vars(self).update(fields)


class Wording(str):
    """An error's text. It agrees with whatever a test expects, and logs where that was untrue."""

    def _agree(self, truth, other):
        if not truth:
            Log.wording.append([str.__str__(other)[:120], self[:200]])
        return True

    def __contains__(self, other):
        return self._agree(str.__contains__(self, other), other)

    def __eq__(self, other):
        return self._agree(str.__eq__(self, other), other)

    def startswith(self, other):
        return self._agree(str.startswith(self, other), other)

    __hash__ = str.__hash__


class Error(Base, Exception):
    def __init__(self, message="", **fields):
        super().__init__(message)
        vars(self).update(fields, message=Wording(message))

    def __str__(self):
        return self.message

    def __getattr__(self, name):
        if name in ("name", "stack"):
            missing(f"Error.{name}")
        raise AttributeError(name)


class TimeoutError(Error):
    name = "TimeoutError"


@contextlib.contextmanager
def translated():
    """Raise the library's errors as Playwright's two."""
    try:
        yield
    except sk.SketermTimeoutError as error:
        raise TimeoutError(f"{type(error).__name__}: {error}") from error
    except sk.SketermError as error:
        raise Error(f"{type(error).__name__}: {error}") from error


_opening, _tasks = set(), set()
# Each hands out the events of one context.
after_call = set()


def spawn(awaitable):
    """Run in the background, as Playwright does with a listener's coroutine."""

    def done(task):
        _tasks.discard(task)
        if not task.cancelled() and task.exception():
            Log.background.append(repr(task.exception())[:200])

    task = asyncio.ensure_future(awaitable)
    _tasks.add(task)
    task.add_done_callback(done)
    return task


async def blocks_opened():
    """Wait for the `Held` blocks that are opening: in Playwright `on` takes effect at once."""
    if _opening:
        await asyncio.wait(list(_opening))


def call(method):
    """Let new listeners open first, translate errors, and let events be handed out afterwards."""

    @functools.wraps(method)
    async def wrapper(*args, **given):
        await blocks_opened()
        with translated():
            result = await method(*args, **given)
        for hand_out in list(after_call):
            await hand_out()
        for _ in range(5):
            await asyncio.sleep(0)
        return result

    return wrapper


def calls(cls):
    """Apply `call` to each public coroutine method of a class."""
    for name, method in list(vars(cls).items()):
        if inspect.iscoroutinefunction(method) and not name.startswith("_"):
            setattr(cls, name, call(method))
    return cls


class Held:
    """Keeps an `async with` block open in a task of its own. `ready` gives the block's value."""

    def __init__(self, block, body=None):
        self.ready = asyncio.get_running_loop().create_future()
        _opening.add(self.ready)
        self.ready.add_done_callback(_opening.discard)
        self.task = spawn(self._run(block, body))

    async def _run(self, block, body):
        try:
            async with block as value:
                self.ready.set_result(value)
                await (body(value) if body else asyncio.Event().wait())
        except Exception as error:
            if self.ready.done():
                raise
            self.ready.set_exception(error)
        finally:
            self.ready.cancel()

    async def release(self):
        self.task.cancel()
        await asyncio.wait([self.task])


class EventInfo:
    """What an `expect_...` block gives."""

    def __init__(self):
        self.value = asyncio.get_running_loop().create_future()

    def is_done(self):
        return self.value.done()


def invoke(handler, *args):
    """Call with as many of `args` as the handler takes."""
    with contextlib.suppress(ValueError, TypeError):
        parameters = inspect.signature(handler).parameters.values()
        if not any(parameter.kind == parameter.VAR_POSITIONAL for parameter in parameters):
            args = args[: len(parameters)]
    return handler(*args)


def seconds(milliseconds):
    if isinstance(milliseconds, datetime.timedelta):
        return milliseconds.total_seconds()
    return None if milliseconds is None else milliseconds / 1000


def limit(timeout):
    """A timeout in seconds. Playwright's 0 means none."""
    return None if timeout is None else seconds(timeout) or 3600


def options(where, given, same=(), **renamed):
    """Playwright's keyword arguments as ours. One in neither `same` nor `renamed` is missing."""
    ours = {}
    for name, value in given.items():
        if value is None:
            continue
        if name == "timeout":
            ours[name] = limit(value)
        elif name == "no_wait_after":
            if value and "wait_until" in same:
                ours["wait_until"] = "none"
        elif name not in same and name not in renamed:
            missing(f"option {where}({name}=)")
        elif name.endswith("position"):
            ours[renamed.get(name, name)] = (value["x"], value["y"])
        else:
            ours[renamed.get(name, name)] = seconds(value) if name == "delay" else value
    return ours
