"""The caller's functions, callable from every realm of a tab: the `web_expose` tool."""

import contextlib
import itertools
from collections.abc import Awaitable, Iterator
from typing import Any

import msgspec

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import CallAnswerArguments, ExposeArguments
from ..._wire.codec import decode, encode
from ..._wire.errors import ConflictError
from .. import cdp
from ..chromium.devtools import Session, Target
from ..core.registry import tool
from ..core.tab import Tab
from ..engine import Engine
from .hooks import Hook, hook_named, hooks_of, unless_gone
from .scope import HookScope
from .scripts import remove_script, run_everywhere

MAX_OPEN_CALLS = 1000

_INSTALL = """((name, binding) => {
  const key = Symbol.for(binding), open = new Map(), { stringify } = JSON;
  if (globalThis[key]) return;
  let last = 0;
  const call = globalThis[name] = (...args) => new Promise((resolve, reject) => {
    globalThis[binding](stringify([++last, args]));
    open.set(last, { resolve, reject });
  });
  const settle = (id, json, error) => {
    if (error === null) open.get(id)?.resolve(JSON.parse(json));
    else open.get(id)?.reject(new Error(error));
    open.delete(id);
  };
  const end = () => {
    for (const id of open.keys()) settle(id, "", `${name} is no longer exposed`);
    if (globalThis[name] === call) delete globalThis[name];
    delete globalThis[key];
    delete globalThis[binding];
  };
  globalThis[key] = { settle, end };
})(...%s)"""


class Function(Hook):
    """Its queue is bounded by the calls that may be open at once."""

    def __init__(self, engine: Engine, arguments: ExposeArguments) -> None:
        super().__init__(engine, arguments, None)
        self.name, self._then = arguments.name, arguments.then
        self._binding = f"__sketerm_{next(engine.numbers)}"
        self._state = f"globalThis[Symbol.for({encode(self._binding).decode()})]"
        self._calls: dict[int, tuple[Session, int, int]] = {}
        self._ids = itertools.count(1)

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        session = target.session
        source = _INSTALL % encode([self.name, self._binding]).decode()
        self.listen(session, cdp.Runtime.BindingCalled, lambda e: self._called(tab, session, e))
        session.post(cdp.Runtime.AddBinding(name=self._binding))
        self.at_end(session, lambda: session.post(cdp.Runtime.RemoveBinding(name=self._binding)))
        if not target.has_document:
            session.post(cdp.Runtime.Evaluate(expression=source))
            return
        added = session.send(
            cdp.Page.AddScriptToEvaluateOnNewDocument(
                source=f"{source};{self._then}", run_immediately=True
            )
        )
        self.at_end(session, lambda: self.undoing.start(remove_script(session, added)))
        if target.type == "page":
            self.at_end(
                session, lambda: self.undoing.start(run_everywhere(tab, f"{self._state}?.end()"))
            )
        # A paused frame or popup gives no answer, and needs none: it has yet to run.
        if self.is_opening:
            yield unless_gone(added)

    def answer(self, number: int, json: str, error: str | None) -> None:
        if call := self._calls.pop(number, None):
            self._settle(*call, json, error)

    def _called(self, tab: Tab, session: Session, event: cdp.Runtime.BindingCalled) -> None:
        if event.name != self._binding:
            return
        # The page can call the binding with anything.
        with contextlib.suppress(msgspec.MsgspecError, RecursionError):
            theirs, args = msgspec.convert(decode(event.payload), tuple[int, list[Any]])
            call = session, event.execution_context_id, theirs
            if len(self._calls) >= MAX_OPEN_CALLS:
                self._settle(*call, "", f"{MAX_OPEN_CALLS} calls are waiting already")
            else:
                self._calls[number := next(self._ids)] = call
                frame = tab.feature(HookScope).frame_of(session, event.execution_context_id)
                self.push(tab, {"id": number, "args": args, "frame": frame})

    def _settle(
        self, session: Session, context: int, theirs: int, json: str, error: str | None
    ) -> None:
        expression = f"{self._state}?.settle(...{encode([theirs, json, error]).decode()})"
        session.post(cdp.Runtime.Evaluate(expression=expression, context_id=context))


@tool(ExposeArguments)
async def web_expose(engine: Engine, arguments: ExposeArguments) -> NoResult:
    """Open a hook that gives pages a global function, and queues the calls to it."""
    function = Function(engine, arguments)
    for other in hooks_of(engine).values():
        is_same = isinstance(other, Function) and other.name == function.name
        if is_same and function.overlaps(other):
            raise ConflictError(f"a function called {function.name} is exposed already")
    return await function.open()


@tool(CallAnswerArguments)
async def web_expose_answer(engine: Engine, arguments: CallAnswerArguments) -> NoResult:
    """Settle the promise of one call to an exposed function."""
    if isinstance(hook := hook_named(engine, arguments.token), Function):
        hook.answer(arguments.id, arguments.json, arguments.error)
    return NoResult()
