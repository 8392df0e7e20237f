"""Removing from pages and workers the web APIs whose traffic bypasses a policy or a proxy."""

import contextlib
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from ..._wire.codec import encode
from .. import cdp
from ..chromium.devtools import Session
from .frames import Frame, Handle

# These reach the network past both interception and a proxy, or after their page has gone.
UNGOVERNED = (
    "RTCPeerConnection",
    "webkitRTCPeerConnection",
    "WebTransport",
    "ServiceWorkerRegistration.prototype.backgroundFetch",
    "ServiceWorkerRegistration.prototype.periodicSync",
    "ServiceWorkerRegistration.prototype.pushManager",
    "ServiceWorkerRegistration.prototype.sync",
)
# A proxy sees the requests of these, but no page's policy does: the browser process makes those of
# the first two, and a shared worker belongs to no one page.
UNJUDGED = ("PaymentRequest", "Navigator.prototype.credentials", "SharedWorker")
OFFLINE = cdp.Network.EmulateNetworkConditionsByRule(
    [cdp.NetworkConditions.at_full_speed("", offline=True)]
)
_WORKER_SCRIPTS: WeakKeyDictionary[Session, list[str]] = WeakKeyDictionary()
_REMOVE = """for (const name of %s) {
  const path = name.split("."), last = path.pop();
  delete path.reduce((object, key) => object?.[key], globalThis)?.[last];
}"""
_REMOVE_FROM_POPUPS = """{
  const names = %s.map((name) => name.split("."));
  const { apply } = Reflect;
  const guard = (owner, least) => {
    const { open } = owner;
    owner.open = function (...given) {
      const made = apply(open, this, given);
      if (made && given.length >= least) strip(made);
      return made;
    };
  };
  const strip = (realm) => {
    try {
      for (let i = 0; i < names.length; i++) {
        const path = names[i];
        let holder = realm;
        for (let j = 0; j < path.length - 1; j++) holder = holder?.[path[j]];
        delete holder?.[path[path.length - 1]];
      }
      guard(realm, 0);
      guard(realm.Document.prototype, 3);
    } catch {}
  };
  strip(globalThis);
}"""


def cut_off(session: Session) -> None:
    """Leave a paused page no way out, for the moment that it runs before it is closed.

    If its opener had a policy, Chromium has accepted each of these commands there.
    """
    session.post(cdp.Page.Enable())
    session.post(cdp.Network.Enable())
    session.post(OFFLINE)
    remove(session, "page", (*UNGOVERNED, *UNJUDGED))


def remove(session: Session, kind: str, names: Iterable[str]) -> None:
    """Delete these from each realm of a paused target, before any script of the page's runs."""
    script = _REMOVE % encode(list(names)).decode()
    if kind in ("page", "iframe"):
        session.require(
            cdp.Page.AddScriptToEvaluateOnNewDocument(source=script, run_immediately=True)
        )
        return

    before_worker_runs(session, kind, script)


def remove_from_popups(session: Session, names: Iterable[str]) -> None:
    """For a frame whose popups are not paused, and can be scripted before we have set them up."""
    source = _REMOVE_FROM_POPUPS % encode(list(names)).decode()
    session.require(cdp.Page.AddScriptToEvaluateOnNewDocument(source=source, run_immediately=True))


def before_worker_runs(session: Session, kind: str, script: str) -> None:
    """Run `script` in a paused worker, after those given earlier and before its own."""

    # A paused worker has not yet been given most of its interfaces. They are there when its first
    # script is about to run, which for a service worker is at each of its starts.
    def paused(event: cdp.Debugger.Paused) -> None:
        for each in scripts:
            session.require(cdp.Runtime.Evaluate(expression=each, disable_breaks=True))
        session.post(cdp.Debugger.Resume() if kind == "service_worker" else cdp.Debugger.Disable())

    scripts = _WORKER_SCRIPTS.setdefault(session, [])
    scripts.append(script)
    if len(scripts) == 1:
        session.on(cdp.Debugger.Paused, paused)
        _break_before_scripts(session)


def try_worker_commands(session: Session) -> None:
    """Send a blank page what `remove` sends a worker, whose own answers would come too late."""
    session.require(cdp.Runtime.Evaluate(expression="", disable_breaks=True))
    _break_before_scripts(session)
    session.require(cdp.Debugger.Disable())


def _break_before_scripts(session: Session) -> None:
    session.require(cdp.Debugger.Enable(max_scripts_cache_size=0))
    session.require(
        cdp.Debugger.SetInstrumentationBreakpoint(instrumentation="beforeScriptExecution")
    )


async def call_in_own_world(frame: Frame, command: cdp.Runtime.CallFunctionOn) -> cdp.Evaluation:
    """The world of a frame's own scripts has no id that we know, but its document leads there."""
    send = frame.session.send
    found = await send(cdp.Runtime.Evaluate("document", context_id=await frame.context_id()))
    with contextlib.ExitStack() as held:
        held.callback((ours := Handle(frame, found.result.object_id)).release)
        held.callback((theirs := await ours.in_main_world()).release)
        command.object_id = theirs.object_id
        return await send(command)
