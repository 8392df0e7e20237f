"""Hearing what is entered in a page's secret fields, so that a recording can leave it out."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from ...._wire.codec import decode
from ... import cdp
from ...chromium.devtools import Session

_WORLD = "sketerm-secret-fields"
_BINDING = "secretEntered"
_MAX_ENTERED = 1000
_MAX_LENGTH = 1000
_SHORTEST_START = 6
# A field stays secret when a "show password" button has made it a plain one.
_LISTEN = """{
  const known = new WeakSet();
  const report = (field) => {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
    if (field.type === "password" || /-password|one-time-code|cc-(number|csc)/i.test(
      field.getAttribute("autocomplete")) || /disc|circle|square/.test(
      getComputedStyle(field).webkitTextSecurity)) known.add(field);
    if (known.has(field) && field.value) secretEntered(JSON.stringify([field.name, field.value]));
  };
  const reportAll = () => document.querySelectorAll("input").forEach(report);
  addEventListener("input", (event) => report(event.composedPath()[0]), true);
  for (const type of ["submit", "formdata", "click"]) addEventListener(type, reportAll, true);
}"""


@dataclass(repr=False)
class KnownSecrets:
    """What no name tells: the caller's headers, and the page's secret fields. In lower case.

    `entered` says when each value of a field was first seen, in seconds since the epoch.
    `public` has the URL and body of each response that its server gives to anyone.
    """

    headers: set[str] = field(default_factory=set)
    fields: set[str] = field(default_factory=set)
    values: set[str] = field(default_factory=set)
    entered: dict[str, float] = field(default_factory=dict)
    public: set[tuple[str, bytes]] = field(default_factory=set)


def watch_secret_fields(session: Session, known: KnownSecrets) -> Callable[[], None]:
    """Returns a function that ends the watch."""

    def called(event: cdp.Runtime.BindingCalled) -> None:
        if event.name == _BINDING and len(known.entered) < _MAX_ENTERED:
            with contextlib.suppress(msgspec.DecodeError):
                name, value = decode(event.payload)
                # Its first few keys were no secret by themselves.
                known.values -= {value[:length] for length in range(_SHORTEST_START)}
                known.values.add(value[:_MAX_LENGTH])
                known.entered.setdefault(value[:_MAX_LENGTH], time.time())
                known.fields |= {name.lower()} - {""}

    session.on(cdp.Runtime.BindingCalled, called)
    session.post(cdp.Runtime.AddBinding(name=_BINDING, execution_context_name=_WORLD))
    added = session.send(cdp.Page.AddScriptToEvaluateOnNewDocument(_LISTEN, _WORLD, True))

    def remove(reply: asyncio.Future[cdp.AddedScript]) -> None:
        if not reply.exception():
            session.post(cdp.Page.RemoveScriptToEvaluateOnNewDocument(reply.result().identifier))

    def end() -> None:
        session.off(cdp.Runtime.BindingCalled, called)
        added.add_done_callback(remove)

    return end
