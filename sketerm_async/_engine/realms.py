"""Taking from a page's scripts the interfaces whose traffic no rule can reach."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._wire.codec import encode
from .devtools import Json

if TYPE_CHECKING:
    from .tab import Target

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
_REMOVE = """for (const name of %s) {
  const path = name.split("."), last = path.pop();
  delete path.reduce((object, key) => object?.[key], globalThis)?.[last];
}"""


def remove(target: Target, names: Iterable[str]) -> None:
    """Delete these from each realm of a paused target, before any script of the page's runs."""
    session, script = target.session, _REMOVE % encode(list(names)).decode()
    if target.type in ("page", "iframe"):
        params = {"source": script, "runImmediately": True}
        session.post("Page.addScriptToEvaluateOnNewDocument", params)
        return

    # A paused worker has not yet been given the interfaces of a secure context. They are there
    # when its first script is about to run, which for a service worker is at each of its starts.
    def paused(event: Json) -> None:
        session.post("Runtime.evaluate", {"expression": script, "disableBreaks": True})
        session.post("Debugger.resume" if target.type == "service_worker" else "Debugger.disable")

    session.on("Debugger.paused", paused)
    session.post("Debugger.enable", {"maxScriptsCacheSize": 0})
    session.post(
        "Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"}
    )
