"""Taking from a page's scripts the interfaces whose traffic no rule can reach."""

from collections.abc import Iterable

from ..._wire.codec import encode
from ..chromium.devtools import Json, Session
from .requests import FULL_SPEED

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
_REMOVE = """for (const name of %s) {
  const path = name.split("."), last = path.pop();
  delete path.reduce((object, key) => object?.[key], globalThis)?.[last];
}"""


def cut_off(session: Session) -> None:
    """Leave a paused page no way out, for the moment that it runs before it is closed.

    If its opener had a policy, Chromium has accepted each of these commands there.
    """
    session.post("Page.enable")
    session.post("Network.enable")
    rules = [{"urlPattern": "", "offline": True, **FULL_SPEED}]
    session.post("Network.emulateNetworkConditionsByRule", {"matchedNetworkConditions": rules})
    remove(session, "page", (*UNGOVERNED, *UNJUDGED))


def remove(session: Session, kind: str, names: Iterable[str]) -> None:
    """Delete these from each realm of a paused target, before any script of the page's runs."""
    script = _REMOVE % encode(list(names)).decode()
    if kind in ("page", "iframe"):
        params = {"source": script, "runImmediately": True}
        session.require("Page.addScriptToEvaluateOnNewDocument", params)
        return

    # A paused worker has not yet been given the interfaces of a secure context. They are there
    # when its first script is about to run, which for a service worker is at each of its starts.
    def paused(event: Json) -> None:
        session.require("Runtime.evaluate", {"expression": script, "disableBreaks": True})
        session.post("Debugger.resume" if kind == "service_worker" else "Debugger.disable")

    session.on("Debugger.paused", paused)
    _break_before_scripts(session)


def try_worker_commands(session: Session) -> None:
    """Send a blank page what `remove` sends a worker, whose own answers would come too late."""
    session.require("Runtime.evaluate", {"expression": "", "disableBreaks": True})
    _break_before_scripts(session)
    session.require("Debugger.disable")


def _break_before_scripts(session: Session) -> None:
    session.require("Debugger.enable", {"maxScriptsCacheSize": 0})
    session.require(
        "Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"}
    )
