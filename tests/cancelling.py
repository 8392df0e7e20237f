"""Runs a coroutine and cancels it at a chosen suspension, in each way that it can be cancelled."""

import asyncio
import itertools
import types

import anyio
import sniffio

# "woken" cancels after the awaited thing has happened but before the task has run again.
ASYNCIO_WAYS = ("scope", "task", "woken", "again", "timeout")


def ways():
    return ASYNCIO_WAYS if sniffio.current_async_library() == "asyncio" else ("scope",)


@types.coroutine
def _stepped(coroutine, before_suspending):
    send, value = coroutine.send, None
    for step in itertools.count():
        try:
            awaited = send(value)
        except StopIteration as end:
            return end.value
        before_suspending(step, awaited)
        try:
            send, value = coroutine.send, (yield awaited)
        except BaseException as error:
            send, value = coroutine.throw, error
    return None


async def cancel_at(step, way, work):
    """Run `work()`, cancelled at its `step`th suspension. False if it ended before that one."""
    reached = False

    async def run(cancel):
        def before_suspending(now, awaited):
            nonlocal reached
            if now == step or (way == "again" and step < now <= step + 3):
                reached = True
                cancel(awaited)

        await _stepped(work(), before_suspending)

    if way == "scope":
        with anyio.CancelScope() as scope:
            await run(lambda awaited: scope.cancel())
    elif way == "timeout":
        try:
            async with asyncio.timeout(None) as timeout:
                await run(lambda awaited: timeout.reschedule(0))
        except TimeoutError:
            assert timeout.expired()
    else:

        def cancel(awaited):
            if way == "woken" and awaited is not None:
                awaited.add_done_callback(lambda _: task.cancel())
            else:
                task.cancel()

        task = asyncio.create_task(run(cancel))
        await asyncio.wait([task])
        assert task.cancelled() or not reached, "the cancellation was swallowed"
        if not task.cancelled():
            task.result()
    return reached


async def walk(work, check):
    """Cancel `work()` at each suspension in turn, then `await check()`. Returns how many it has."""
    for way in ways():
        for step in itertools.count():
            reached = await cancel_at(step, way, work)
            await check()
            if not reached:
                break
    return step
