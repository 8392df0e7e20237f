"""What stands between a tab and the network: its policy, filter lists and skipped types."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Collection, Iterator
from typing import TYPE_CHECKING, Any

from ..._wire.network.blocking import check_skipped_types, check_url_patterns
from ..._wire.errors import ConflictError, InvalidArgsError, RefusedError
from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy_rules import LATCHING, Endpoint
from ..._wire.network.routes import parse_route
from ..core import realms
from . import untrusted
from ..core.arguments import OpenArguments
from ..chromium.devtools import DevToolsError, Json
from ..egress.egress import refusals
from .filter_lists import FilterList, FilterLists
from .interception import EVERYTHING, Interceptor
from .policies import endpoint_of, requested_policy, with_opened_host
from ..core.registry import Feature
from .active_policy import Warden

if TYPE_CHECKING:
    from ..engine import Engine
    from ..chromium.pages import Pages
    from ..core.requests import Request
    from ..core.tab import Tab, Target

# The tools that a spent budget refuses.
ACTING_TOOLS = {
    *("web_navigate", "web_act", "web_upload", "web_eval", "web_key", "web_input", "web_stream"),
    *("web_locator", "web_locator_eval", "web_visit", "web_resource"),
}

_KINDS = {
    "Document": ResourceType.SUBDOCUMENT,
    "Stylesheet": ResourceType.STYLESHEET,
    "Script": ResourceType.SCRIPT,
    "Image": ResourceType.IMAGE,
    "Font": ResourceType.FONT,
    "Media": ResourceType.MEDIA,
    "XHR": ResourceType.XHR,
    "Ping": ResourceType.PING,
    "CSPViolationReport": ResourceType.PING,
}
_ALIASES = dict.fromkeys(("Fetch", "EventSource", "Preflight"), ResourceType.XHR)
_PRIVATE = (BlockReason.PRIVATE_ADDRESS, BlockReason.RESOLVED_PRIVATE_ADDRESS)


def _interceptors(engine: Engine) -> dict[Pages, Interceptor]:
    return {}


def _decide(tabs: Collection[Tab], event: Json) -> None:
    """Several tabs share a request only through a service worker, and each may refuse it."""
    guards = [tab.feature(Guard) for tab in tabs]
    objector = next((guard for guard in guards[1:] if guard.refusal(event)), guards[0])
    objector.decide(event)


class Guard(Feature):
    """`filtering` switches the tab's filter lists."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.warden: Warden | None = None
        self.filtering = True
        self._filters: FilterList | None = None
        self._skipped: tuple[ResourceType, ...] = ()
        self._patterns: tuple[str, ...] = ()
        self._held: Collection[str] = ()

    @property
    def untrusted(self) -> bool:
        return self.warden is not None and self.warden.policy.untrusted

    @property
    def rules_loaded(self) -> int:
        return self._filters.size if self._filters else 0

    async def configure(self, arguments: OpenArguments) -> None:
        engine = self.tab.engine
        self._skipped = check_skipped_types(arguments.skip_resources)
        self._patterns = check_url_patterns(arguments.block_urls)
        if arguments.filter_lists:
            self._filters = await engine.service(FilterLists).load(arguments.filter_lists)
        if policy := requested_policy(engine, arguments):
            source = "profile_default" if arguments.policy is None else "call"
            if source == "call":
                policy = with_opened_host(policy, arguments.url)
            self.filtering = policy.block_ads is not False
            self.warden = Warden(policy, parse_route(arguments.route), source, next(engine.numbers))

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Guard)
        if theirs.untrusted:
            raise RefusedError("an untrusted page opens no popups")
        self.warden, self.filtering, self._filters = (
            theirs.warden,
            theirs.filtering,
            theirs._filters,
        )
        self._skipped, self._patterns = theirs._skipped, theirs._patterns
        self.joined()

    def joined(self) -> None:
        self._held = [name for name, kind in _KINDS.items() if kind in self._skipped]
        if self.warden or self._filters or ResourceType.OTHER in self._skipped:
            self._held = [EVERYTHING]
        if self._held:
            self._interceptor.hold(self._held)
        if self.warden:
            self.warden.watchers.add(self._rules_changed)
        if self.untrusted:
            # Granting none denies them all.
            identity = self.tab.identity
            identity.root.post("Browser.grantPermissions", {"permissions": [], **identity.scope})
        if self.warden or self.tab.identity.egress or self._patterns:
            self.tab.requests.on_finish.insert(0, self._finished)

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        session, is_frame = target.session, target.type in ("page", "iframe")
        if target.type == "service_worker":
            yield from self._share(target)
        if self._patterns:
            blocked = [{"urlPattern": pattern, "block": True} for pattern in self._patterns]
            reply = session.send("Network.setBlockedURLs", {"urlPatterns": blocked})
            if target.type == "page":
                yield self.tab.spawn(_accepted(reply))
        if self.warden or self.tab.identity.egress:
            names = [*realms.UNGOVERNED, *(realms.UNJUDGED if self.warden else ())]
            names += untrusted.REMOVED if self.untrusted else ()
            realms.remove(session, target.type, names)
        if self.warden:
            session.on("Network.webSocketCreated", self._socket_opened)
            session.on("Target.detachedFromTarget", self._child_detached)
            if target.type != "service_worker":
                # Otherwise a worker's cache could answer for a host that the policy refuses.
                session.post("Network.setBypassServiceWorker", {"bypass": True})
            session.post("Network.emulateNetworkConditionsByRule", self.warden.socket_rules())
        if self.untrusted and is_frame:
            session.post("Network.overrideNetworkState", untrusted.ONLINE)

    def head(self, facts: Json) -> None:
        if self.warden:
            facts["policy_active"] = True
            if reason := self.warden.ledger.exhausted:
                facts["policy_exhausted"], facts["policy_exhausted_reason"] = True, reason

    def check(self, tool: str) -> None:
        if self.warden and self.warden.ledger.exhausted and tool in ACTING_TOOLS:
            self.check_budget()
        if tool in ("web_upload", "web_download"):
            self.check_files()

    def check_files(self) -> None:
        if self.untrusted:
            raise RefusedError("an untrusted page may not upload or download files")

    def check_budget(self) -> None:
        if self.warden and (reason := self.warden.ledger.exhausted):
            raise RefusedError(
                f"the page's policy has spent a budget ({reason}): it can still be read, but "
                "only a new page can load or act",
                details={"policy_exhausted_reason": reason},
            )

    def refuses_load(self, url: str) -> str | None:
        if self.warden is None:
            return None
        scheme = endpoint_of(url).scheme
        # Interception judges these, but it never sees data:, view-source: and their like.
        if scheme in ("http", "https", "about"):
            return None
        reason = self.warden.judge(url.strip(), ResourceType.DOCUMENT)
        if reason or scheme != "file":
            self._record(ResourceType.DOCUMENT, reason)
        return reason

    async def loaded(self, arguments: Any, facts: Json) -> None:
        if self.warden and isinstance(arguments, OpenArguments):
            facts |= self.warden.facts() | {"untrusted": self.untrusted}

    def close(self) -> None:
        if self._held:
            for session_id in self.tab.targets:
                self._interceptor.workers.leave(session_id)
            self._interceptor.release(self._held)
        if self.warden:
            self.warden.watchers.discard(self._rules_changed)
            if not self.warden.watchers:
                self.warden.close()

    def apply_socket_rules(self) -> None:
        assert self.warden is not None
        rules = self.warden.socket_rules()
        for target in self.tab.targets.values():
            if target.type == "service_worker":
                self._interceptor.workers.set_rules(target.id, rules)
            target.session.post("Network.emulateNetworkConditionsByRule", rules)

    def refusal(self, event: Json) -> BlockReason | None:
        """Why a paused request may not go, as far as its text tells."""
        url, kind = event["request"]["url"], self._kind(event)
        if self.untrusted and (reason := untrusted.transport_refusal(kind)):
            return reason
        filters = self._filters if self.filtering and kind is not ResourceType.DOCUMENT else None
        if filters and filters.matches(url, self.tab.url, kind):
            return BlockReason.FILTER_LIST
        if self.warden and (
            reason := self.warden.judge(url, kind, hop="redirectedRequestId" in event)
        ):
            return reason
        if kind in self._skipped:
            return BlockReason.RESOURCE_TYPE
        return untrusted.http_refusal(event, kind, self._origin(event)) if self.untrusted else None

    def decide(self, event: Json) -> None:
        if "responseStatusCode" in event or "responseErrorReason" in event:
            if "responseErrorReason" in event or untrusted.is_public(event):
                self._interceptor.allow(event)
            else:
                self._conclude(event, BlockReason.UNTRUSTED_HTTP)
            return
        reason = self.refusal(event)
        egress = self.tab.identity.egress
        if reason is None and egress and egress.route == "direct":
            self.tab.engine.spawn(self._check_addresses(event))
        else:
            self._conclude(event, reason)

    @property
    def _interceptor(self) -> Interceptor:
        pages, known = self.tab.identity.pages, self.tab.engine.service(_interceptors)
        if pages not in known:
            interceptor = Interceptor(pages, _decide)
            if not pages.chromium.alive:
                return interceptor
            known[pages] = interceptor
            pages.chromium.on_exit.append(lambda _: known.pop(pages))
        return known[pages]

    async def _check_addresses(self, event: Json) -> None:
        """The gate would refuse too, but it cannot tell the page why, nor book it."""
        from ..egress.dialling import DialError, Direct

        assert self.tab.identity.egress is not None
        dialler = self.tab.identity.egress.gate.dialler
        _, host, port = Endpoint.of(event["request"]["url"])
        reason = None
        try:
            if isinstance(dialler, Direct) and host and port:
                await dialler.checked(host, port)
        except DialError as error:
            reason = error.reason
        # Other requests may have spent a budget meanwhile.
        self._conclude(event, reason or self.refusal(event))

    def _conclude(self, event: Json, reason: BlockReason | None) -> None:
        kind = self._kind(event)
        if not (reason is BlockReason.RESOURCE_TYPE and kind in self._skipped):
            self._record(kind, reason)
        if reason:
            self.tab.requests.refuse(event.get("networkId", ""), reason)
            # An aborted load leaves the old document in place; a blocked one shows an error page.
            keeps_page = kind is ResourceType.DOCUMENT and reason in LATCHING
            self._interceptor.refuse(event, "Aborted" if keeps_page else "BlockedByClient")
        elif self.untrusted and untrusted.must_be_public(
            event["request"]["url"], kind, self._origin(event)
        ):
            self._interceptor.allow(event, interceptResponse=True)
        else:
            self._interceptor.allow(event)

    def _record(self, kind: ResourceType, reason: BlockReason | None) -> None:
        if self.warden:
            self.warden.record(kind, reason)
        if reason in _PRIVATE:
            self.tab.engine.service(refusals)["private"] += 1

    def _kind(self, event: Json) -> ResourceType:
        name = event["resourceType"]
        if name == "Document" and event["frameId"] == self.tab.main.id:
            return ResourceType.DOCUMENT
        return _KINDS.get(name) or _ALIASES.get(name, ResourceType.OTHER)

    def _origin(self, event: Json) -> str:
        frame = self.tab.frames.by_id.get(event["frameId"])
        return frame.url if frame else ""

    def _share(self, target: Target) -> Iterator[Awaitable[object]]:
        ours = self.warden and self.warden.policy
        for tab in self.tab.identity.tabs:
            theirs = tab.feature(Guard).warden
            shares = any(each.id == target.id for each in tab.targets.values())
            if shares and ours != (theirs and theirs.policy):
                self.tab.close(
                    ConflictError(
                        "the page would share a service worker with a page that has another "
                        "policy; open one of them with ephemeral=True"
                    )
                )
                return
        if self.warden:
            yield self._interceptor.workers.join(self.tab, target, self.warden.socket_rules())

    def _child_detached(self, event: Json) -> None:
        self._interceptor.workers.leave(event["sessionId"])

    def _socket_opened(self, event: Json) -> None:
        assert self.warden is not None
        kind = ResourceType.WEBSOCKET
        self._record(kind, self.warden.judge(event["url"], kind))

    def _finished(self, request: Request) -> None:
        response = request.response or {}
        if self.warden:
            self.warden.received(request.size or int(response.get("encodedDataLength", 0)))
        if egress := self.tab.identity.egress:
            egress.explain(request)

    def _rules_changed(self) -> None:
        assert self.warden is not None
        self.apply_socket_rules()
        if self.warden.ledger.exhausted is BlockReason.DEADLINE and self.tab.targets:
            loads = self.tab.loads
            if loads.pending:
                loads.pending.blocked_reason = BlockReason.DEADLINE
            self.tab.session.post("Page.stopLoading")


async def _accepted(reply: asyncio.Future[Json]) -> None:
    try:
        await reply
    except DevToolsError as error:
        raise InvalidArgsError(f"block_urls: {error.message.partition(': ')[2]}") from None
