"""Rules that a guarded tab's documents hand down to their frames, in a browser that we attached to.

Such a browser gives a sandboxed `srcdoc` frame a process of its own, which DevTools cannot pause.
The frame runs before it is set up, but under the headers of its parent. So each document gets
headers that forbid WebRTC, and the WebSockets that no proxy of ours would stop. Chromium acts on
added headers only if it is handed the whole response anew.
"""

import contextlib
import re
from collections.abc import Awaitable, Iterator

from ..._wire.arguments.hooks import MAX_BODY_BYTES
from ..._wire.page.fetching import NO_BODY_STATUSES
from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target, accepted
from ..chromium.versions import require_version
from ..core.requests import Original
from ..core.tab import Feature
from ..navigation.responses import Headers, Paused
from ..policy.attached import socket_schemes
from ..policy.guard import Guard

# It allows every address, and like any such list no WebRTC.
_ALLOWLIST = "connection-allowlist", '("*://*:*/*");redirects=allow'
_FIRST_WITH_ALLOWLISTS = 152
# Of any other type, Chromium either runs the scripts or looks at the bytes to decide. It shows a
# feed as plain text, unless it is handed one.
_HAS_NO_SCRIPTS = re.compile(
    r"(?!.*(?:[/+](?:html|xml|xsl)\b|unknown|,))[\w-]+/[\w.+-]+\s*(?:;.*)?"
    r"|application/(?:rss|atom)\+xml\s*(?:;[^,]*)?"
)
_ATTACHMENT = re.compile(r"attachment\s*(?:;.*)?")
_WORLD = "sketerm-prefetches"
# DevTools neither pauses a prefetch nor can forbid one. This ends one before it is parsed.
_LOAD_AGAIN_IF_PREFETCHED = """
if (performance.getEntriesByType("navigation")[0]?.deliveryType === "navigational-prefetch") {
  location.reload();
}"""


class InheritedRules(Feature):
    def joined(self) -> None:
        # With no proxy of ours the page may reach every host, so WebRTC gives it nothing more.
        if self.tab.identity.egress:
            version = self.tab.identity.pages.chromium.version
            require_version(
                "limiting hosts or a route with cdp_url", _FIRST_WITH_ALLOWLISTS, version
            )

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        identity = self.tab.identity
        if not (target.has_document and self._applies):
            return
        target.session.require(
            cdp.Page.AddScriptToEvaluateOnNewDocument(_LOAD_AGAIN_IF_PREFETCHED, _WORLD)
        )
        # A document from a service worker is not paused.
        target.session.require(cdp.Network.SetBypassServiceWorker(bypass=True))
        yield self._pause_documents(target)
        if target.type == "page" and not identity.is_external:
            # A document that we hand over has no address, and so counts as one from the Internet.
            for name in ("local-network-access", "local-network", "loopback-network"):
                local = cdp.PermissionDescriptor(name)
                identity.root.post(
                    cdp.Browser.SetPermission(local, "granted", None, identity.context_id)
                )

    def added_to(self, headers: Headers) -> Headers:
        """A document's headers with the rules, if the tab has any."""
        if not self._applies:
            return headers
        ruled = [*(pair for pair in headers if pair[0].lower() != _ALLOWLIST[0]), _ALLOWLIST]
        guard, egress = self.tab.feature(Guard), self.tab.identity.egress
        if guard.is_cut_off or (guard.active and not (egress and egress.holds_hosts)):
            sockets = socket_schemes(guard.active.policy) if guard.active else []
            schemes = ["http", "https", "data", "blob", *([] if guard.is_cut_off else sockets)]
            ruled.append(("content-security-policy", f"connect-src {': '.join(schemes)}:"))
        return ruled

    @property
    def _applies(self) -> bool:
        # In the owner's profile no host is forbidden, and a local app would lose its other origins:
        # the permission that makes up for a missing address is not ours to give there.
        is_ours = not self.tab.identity.is_external
        return (self.tab.is_guarded and is_ours) or self.tab.feature(Guard).is_cut_off

    async def _pause_documents(self, target: Target) -> None:
        try:
            session = await self.tab.identity.root.attach(target.id)
        except DevToolsError:
            # It has gone, and its first session is about to hear of that.
            return
        session.on(cdp.Fetch.RequestPaused, lambda event: self._paused(session, event))
        pattern = cdp.RequestPattern(None, "Document", "Response")
        await accepted(session.send(cdp.Fetch.Enable(patterns=[pattern])))

    def _paused(self, session: Session, event: cdp.Fetch.RequestPaused) -> None:
        response = Paused(session, event)
        # The request of a link with `download` is no load of the page's.
        is_load = event.network_id and not (event.is_redirect or event.response_error_reason)
        if is_load and response.status not in NO_BODY_STATUSES and _may_have_scripts(response):
            self.tab.tasks.start(self._hand_over(response, event.network_id or ""))
        else:
            response.proceed()

    async def _hand_over(self, response: Paused, request_id: str) -> None:
        with contextlib.ExitStack() as undo:
            undo.callback(response.abort)
            body = await response.read(MAX_BODY_BYTES)
            if len(body) <= MAX_BODY_BYTES:
                undo.pop_all()
                # Chromium has stored the cookies already.
                kept = tuple(pair for pair in response.headers if pair[0].lower() != "set-cookie")
                self.tab.requests.originals[request_id] = Original(kept, len(body))
                response.fulfill(response.status, self.added_to(kept), body)


def _may_have_scripts(response: Paused) -> bool:
    def all_fit(wanted: str, pattern: re.Pattern[str]) -> bool:
        values = [
            value.strip().lower() for name, value in response.headers if name.lower() == wanted
        ]
        return bool(values) and all(map(pattern.fullmatch, values))

    return not (
        all_fit("content-type", _HAS_NO_SCRIPTS) or all_fit("content-disposition", _ATTACHMENT)
    )
