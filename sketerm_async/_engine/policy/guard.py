"""Enforcing a tab's policy, filter lists, blocked URLs and skipped resource types."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Iterator
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakSet

from ..._wire.arguments.facts import LoadResult, TabFacts
from ..._wire.arguments.opening import OpenOptions, OpenResult
from ..._wire.errors import ConflictError, RefusedError
from ..._wire.network.blocking import check_skipped_types, check_url_patterns
from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy import NetworkPolicy
from ..._wire.network.policy_rules import LATCHING, Endpoint
from ..._wire.network.routes import parse_route
from .. import cdp
from ..chromium.devtools import Session, Target, accepted, valid
from ..chromium.pages import Pages
from ..chromium.versions import Need
from ..core import realms
from ..core.adoption import PageBindings
from ..core.frames import Frame
from ..core.registry import Tool
from ..core.requests import Request
from ..core.tab import Feature, LoadArguments, Tab
from ..egress.refusals import refusals
from ..engine import Engine
from . import untrusted
from .active_policy import ActivePolicy
from .attached import TabInterceptor
from .interception import EVERYTHING, Interceptor
from .policies import endpoint_of, requested_policy, with_opened_host
from .routes import explain

if TYPE_CHECKING:
    from .filter_lists import FilterList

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


def _proven_for_workers(engine: Engine) -> WeakSet[Pages]:
    """A service: the Chromiums that have accepted `realms.try_worker_commands`."""
    return WeakSet()


def _interceptor_factory(engine: Engine) -> Callable[[Pages], Interceptor]:
    kind = TabInterceptor if engine.settings.is_attached else Interceptor
    return lambda pages: kind(pages, engine.service(PageBindings).bound.values(), _decide)


def _decide(tabs: Collection[Tab], event: cdp.Fetch.RequestPaused) -> None:
    """Several tabs share a request only through a service worker, and each may refuse it."""
    guards = [tab.feature(Guard) for tab in tabs]
    objector = next((guard for guard in guards[1:] if guard.refusal(event)), guards[0])
    objector.decide(event)


class Guard(Feature):
    """`filtering` switches the tab's filter lists."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.active: ActivePolicy | None = None
        self.filtering = True
        # Either keeps all traffic in. A page that is only cut off is not told so.
        self.is_offline = self.is_cut_off = False
        self.filters: FilterList | None = None
        self.skipped_types: tuple[ResourceType, ...] = ()
        self.blocked_patterns: tuple[str, ...] = ()
        self._held: Collection[str] = ()

    @property
    def untrusted(self) -> bool:
        return self.active is not None and self.active.policy.untrusted

    @property
    def rules_loaded(self) -> int:
        return self.filters.size if self.filters else 0

    async def configure(self, arguments: OpenOptions) -> None:
        engine = self.tab.engine
        self.skipped_types = check_skipped_types(arguments.skip_resources)
        self.blocked_patterns = check_url_patterns(arguments.block_urls)
        if arguments.filter_lists:
            from .filter_lists import FilterLists

            self.filters = await engine.service(FilterLists).load(arguments.filter_lists)
        if policy := requested_policy(engine, arguments):
            source = "profile_default" if arguments.policy is None else "call"
            if source == "call":
                policy = with_opened_host(policy, arguments.url)
            self.filtering = policy.block_ads is not False
            self.active = ActivePolicy(
                policy, parse_route(arguments.route or ""), source, next(engine.numbers)
            )

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Guard)
        if theirs.untrusted:
            raise RefusedError("an untrusted page opens no popups")
        self.active, self.filtering, self.filters = theirs.active, theirs.filtering, theirs.filters
        self.skipped_types, self.blocked_patterns = theirs.skipped_types, theirs.blocked_patterns
        self.is_offline, self.is_cut_off = theirs.is_offline, theirs.is_cut_off
        self.joined()

    def joined(self) -> None:
        identity = self.tab.identity
        if self.active:
            Need.POLICY.check(identity.pages.chromium.version)
        if self.blocked_patterns:
            Need.BLOCK_URLS.check(identity.pages.chromium.version)
        self.tab.is_guarded = bool(self.active or identity.egress)
        self._held = [name for name, kind in _KINDS.items() if kind in self.skipped_types]
        if self.active or self.filters or ResourceType.OTHER in self.skipped_types:
            self._held = [EVERYTHING]
        if self._held:
            self._interceptor.hold(self._held)
        if self.active:
            self.active.watchers.add(self._rules_changed)
            if identity.egress:
                identity.egress.policies.add(self._policy)
                self.tab.on_close.append(partial(identity.egress.policies.discard, self._policy))
        if self.active or self.tab.identity.egress or self.blocked_patterns:
            self.tab.requests.on_finish.insert(0, self._finished)

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        session, is_frame = target.session, target.has_document
        if target.type == "page":
            yield from self._prepare_browser(session)
        if target.type == "service_worker":
            yield from self._share(target)
        is_paused_here = self._held and (is_frame or target.type == "service_worker")
        if is_paused_here and isinstance(interceptor := self._interceptor, TabInterceptor):
            yield interceptor.pause(self.tab, target, self._held)
        if self.blocked_patterns:
            blocked = [cdp.BlockPattern(pattern, block=True) for pattern in self.blocked_patterns]
            reply = session.send(cdp.Network.SetBlockedURLs(url_patterns=blocked))
            if target.type == "page":
                yield valid(reply, "block_urls")
        if self.tab.is_guarded or self.is_cut_off:
            names = [*realms.UNGOVERNED, *(realms.UNJUDGED if self.active else ())]
            names += ["SharedWorker"] if self.is_cut_off else ()
            names += untrusted.REMOVED if self.untrusted else ()
            realms.remove(session, target.type, names)
            if is_frame and self.tab.engine.settings.is_attached:
                realms.remove_from_popups(session, names)
        if self.active:
            session.on(cdp.Network.WebSocketCreated, self._socket_opened)
            session.on(cdp.Target.DetachedFromTarget, self._child_detached)
            if target.type != "service_worker":
                # Otherwise a worker's cache could answer for a host that the policy refuses.
                session.require(cdp.Network.SetBypassServiceWorker(bypass=True))
            session.require(self.active.socket_rules())
        if self.is_offline or self.is_cut_off:
            session.require(realms.OFFLINE)
        if self.untrusted and is_frame:
            session.post(untrusted.ONLINE)

    def head(self, facts: TabFacts) -> None:
        if self.active:
            facts.policy_active = True
            if reason := self.active.ledger.exhausted:
                facts.policy_exhausted, facts.policy_exhausted_reason = True, reason

    def check(self, tool: Tool) -> None:
        if self.active and self.active.ledger.exhausted and tool.acts:
            self.check_budget()
        if tool.moves_files:
            self.check_files()

    def check_files(self) -> None:
        if self.untrusted:
            raise RefusedError("an untrusted page may not upload or download files")

    def check_budget(self) -> None:
        if self.active and (reason := self.active.ledger.exhausted):
            raise RefusedError(
                f"the page's policy has spent a budget ({reason}): it can still be read, but "
                "only a new page can load or act",
                details={"policy_exhausted_reason": reason},
            )

    def refuses_load(self, url: str) -> str | None:
        if self.active is None:
            return None
        scheme = endpoint_of(url).scheme
        # Interception judges these, but it never sees data:, view-source: and their like.
        if scheme in ("http", "https", "about"):
            return None
        reason = self.active.judge(url.strip(), ResourceType.DOCUMENT)
        if reason or scheme != "file":
            self._record(ResourceType.DOCUMENT, reason)
        return reason

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        if self.tab.is_guarded:
            self.tab.engine.service(_proven_for_workers).add(self.tab.identity.pages)
        if self.active and isinstance(result, OpenResult):
            self.active.describe(result)
            result.untrusted = self.untrusted

    def close(self) -> None:
        if self._held:
            for session_id in self.tab.targets:
                self._interceptor.workers.leave(session_id)
            self._interceptor.release(self._held)
        if self.active:
            self.active.watchers.discard(self._rules_changed)
            if not self.active.watchers:
                self.active.close()

    async def socket_rules_applied(self) -> None:
        """Wait for Chromium's verdict on `apply_socket_rules`. A rejection closes the tab."""
        for target in list(self.tab.targets.values()):
            await target.session.browser_answered()

    def apply_socket_rules(self) -> None:
        rules = (
            self.active.socket_rules()
            if self.active
            else cdp.Network.EmulateNetworkConditionsByRule([])
        )
        rules = realms.OFFLINE if self.is_offline or self.is_cut_off else rules
        for target in self.tab.targets.values():
            if self.active and target.type == "service_worker":
                self._interceptor.workers.set_rules(target.id, rules)
            target.session.require(rules)

    def refusal(self, event: cdp.Fetch.RequestPaused) -> BlockReason | None:
        """Why a paused request may not go, as far as its text tells."""
        url, kind = event.request.url, self.kind(event)
        if self.untrusted and (reason := untrusted.transport_refusal(kind)):
            return reason
        if self.filters and self.filtering and self._is_filtered(self.filters, event, kind):
            return BlockReason.FILTER_LIST
        if self.active and (
            reason := self.active.judge(url, kind, hop=bool(event.redirected_request_id))
        ):
            return reason
        if kind in self.skipped_types:
            return BlockReason.RESOURCE_TYPE
        return untrusted.http_refusal(event, kind, self._origin(event)) if self.untrusted else None

    def decide(self, event: cdp.Fetch.RequestPaused) -> None:
        if event.is_response:
            if event.response_error_reason or untrusted.is_public(event):
                self._interceptor.allow(event)
            else:
                self._conclude(event, BlockReason.UNTRUSTED_HTTP)
            return
        reason = self.refusal(event)
        egress = self.tab.identity.egress
        if reason is None and egress and egress.checks_addresses:
            self.tab.identity.pages.tasks.start(self._check_addresses(event))
        else:
            self._conclude(event, reason)

    @property
    def _interceptor(self) -> Interceptor:
        return self.tab.identity.pages.service(self.tab.engine.service(_interceptor_factory))

    def _policy(self) -> NetworkPolicy:
        assert self.active is not None
        return self.active.policy

    def _prepare_browser(self, session: Session) -> Iterator[Awaitable[object]]:
        """What a page's safety rests on beyond its own set-up."""
        identity = self.tab.identity
        if self._held:
            yield self._interceptor.in_force()
        if self.untrusted:
            # Granting none denies them all.
            yield accepted(
                identity.root.send(
                    cdp.Browser.GrantPermissions(
                        permissions=[], browser_context_id=identity.context_id
                    )
                )
            )
        proven = self.tab.engine.service(_proven_for_workers)
        if self.tab.is_guarded and self.tab.opener is None and identity.pages not in proven:
            realms.try_worker_commands(session)

    async def _check_addresses(self, event: cdp.Fetch.RequestPaused) -> None:
        """The proxy would refuse too, but it cannot tell the page why, nor count it."""
        from ..http.dialling import ByEnvironment, DialError, Direct

        assert self.tab.identity.egress is not None
        dialler = self.tab.identity.egress.proxy.dialler
        _, host, port = Endpoint.of(event.request.url)
        reason = None
        try:
            if isinstance(dialler, Direct | ByEnvironment) and host and port:
                await dialler.checked(host, port)
        except DialError as error:
            reason = error.reason
        # Other requests may have spent a budget meanwhile.
        self._conclude(event, reason or self.refusal(event))

    def _conclude(self, event: cdp.Fetch.RequestPaused, reason: BlockReason | None) -> None:
        kind = self.kind(event)
        if not (reason is BlockReason.RESOURCE_TYPE and kind in self.skipped_types):
            self._record(kind, reason)
        if reason:
            self.tab.requests.refuse(event.network_id or "", reason)
            # An aborted load leaves the old document in place; a blocked one shows an error page.
            keeps_page = kind is ResourceType.DOCUMENT and reason in LATCHING
            self._interceptor.refuse(event, "Aborted" if keeps_page else "BlockedByClient")
        elif self.untrusted and untrusted.must_be_public(
            event.request.url, kind, self._origin(event)
        ):
            self._interceptor.allow(event, pause_response=True)
        else:
            self._interceptor.allow(event)

    def _record(self, kind: ResourceType, reason: BlockReason | None) -> None:
        if self.active:
            self.active.record(kind, reason)
        if reason in _PRIVATE:
            self.tab.engine.service(refusals)["private"] += 1

    def kind(self, event: cdp.Fetch.RequestPaused) -> ResourceType:
        name = event.resource_type
        if name == "Document" and event.frame_id == self.tab.main.id:
            return ResourceType.DOCUMENT
        return _KINDS.get(name) or _ALIASES.get(name, ResourceType.OTHER)

    def _is_filtered(
        self, filters: FilterList, event: cdp.Fetch.RequestPaused, kind: ResourceType
    ) -> bool:
        url, documents = event.request.url, list[str]()
        known = self.tab.frames.by_id.get(event.frame_id)
        frame: Frame | None = known or self.tab.main
        if not (known and known.url) and event.resource_type != "Document":
            # The browser can pause a frame's request before the frame has told of its document.
            headers = {name.lower(): value for name, value in event.request.headers.items()}
            documents += filter(None, [headers.get("referer")])
        # It is the parent that asks for a frame's document.
        if frame and event.resource_type == "Document":
            frame = frame.parent
        while frame:
            # A blank or generated document counts as its parent.
            if frame.url.startswith("http") or not frame.parent:
                documents.append(frame.url)
            frame = frame.parent
        asker, *outer = documents or [url]
        return filters.matches(url, asker, kind, outer)

    def _origin(self, event: cdp.Fetch.RequestPaused) -> str:
        frame = self.tab.frames.by_id.get(event.frame_id)
        return frame.url if frame else ""

    def _share(self, target: Target) -> Iterator[Awaitable[object]]:
        ours = self.active and self.active.policy
        for tab in self.tab.siblings:
            theirs = tab.feature(Guard).active
            shares = any(each.id == target.id for each in tab.targets.values())
            if shares and ours != (theirs and theirs.policy):
                self.tab.close(
                    ConflictError(
                        "the page would share a service worker with a page that has another "
                        "policy; open one of them with ephemeral=True"
                    )
                )
                return
        if self.active:
            yield self._interceptor.workers.join(self.tab, target, self.active.socket_rules())

    def _child_detached(self, event: cdp.Target.DetachedFromTarget) -> None:
        self._interceptor.workers.leave(event.session_id)

    def _socket_opened(self, event: cdp.Network.WebSocketCreated) -> None:
        assert self.active is not None
        kind = ResourceType.WEBSOCKET
        self._record(kind, self.active.judge(event.url, kind))

    def _finished(self, request: Request) -> None:
        if self.active:
            so_far = request.response.encoded_data_length if request.response else 0
            self.active.received(request.size or int(so_far))
        if egress := self.tab.identity.egress:
            explain(egress, request)

    def _rules_changed(self) -> None:
        assert self.active is not None
        self.apply_socket_rules()
        if self.active.ledger.exhausted is BlockReason.DEADLINE and self.tab.targets:
            loads = self.tab.loads
            if loads.pending:
                loads.pending.blocked_reason = BlockReason.DEADLINE
            self.tab.session.post(cdp.Page.StopLoading())
