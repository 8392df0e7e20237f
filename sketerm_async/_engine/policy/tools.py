"""Reading a tab's policy, tightening it, and the defaults of profiles."""

from typing import Any

from ..._wire.errors import ConflictError, NotFoundError, RefusedError
from ..._wire.network.policy import NetworkPolicy, fields_from_wire, policy_echo
from ..._wire.network.policy_rules import tighten
from ..._wire.page.profile_names import check_profile_name
from ..egress import netns as confinement
from . import untrusted
from ..core.arguments import Arguments
from ..chromium.devtools import Json
from ..engine import Engine
from .guard import Guard
from .policies import profile_defaults
from ..core.registry import advertise, tool
from ..core.tab import Tab

advertise("blocking", report=lambda engine: {"web_policy_ack": True})


class PolicyArguments(Arguments, kw_only=True):
    pane: int | None = None
    view: int | None = None
    profile: str | None = None

    def tab(self, engine: Engine) -> Tab:
        return engine.tab(self.view if self.pane is None else self.pane)


class PolicySetArguments(PolicyArguments, kw_only=True):
    policy: dict[str, Any]


@tool("web_policy", PolicyArguments)
async def web_policy(engine: Engine, arguments: PolicyArguments) -> Json:
    """A tab's policy with what it has used and refused, or a profile's default policy."""
    if arguments.profile is not None:
        check_profile_name(arguments.profile)
        if not (policy := engine.service(profile_defaults).get(arguments.profile)):
            raise NotFoundError(f"the profile {arguments.profile!r} has no default policy")
        return {"backend": "headless", "policy_active": True, **_default(policy)}
    tab = arguments.tab(engine)
    facts = tab.head() | {"policy_active": False, "policy_source": "none", "durable": False}
    if warden := tab.feature(Guard).warden:
        facts |= warden.facts() | warden.accounts()
        if warden.policy.untrusted and confinement.is_confined(tab.identity.pages.chromium.pid):
            facts["enforced"] = untrusted.attestation(tab.identity.route)
    return facts


@tool("web_policy_set", PolicySetArguments)
async def web_policy_set(engine: Engine, arguments: PolicySetArguments) -> Json:
    """Tighten a tab's policy, or set the default policy of a profile's future tabs."""
    fields = fields_from_wire(arguments.policy)
    if arguments.profile is not None:
        check_profile_name(arguments.profile)
        if (policy := NetworkPolicy(**fields)).untrusted:
            raise RefusedError("a profile cannot be untrusted: that takes an ephemeral page")
        engine.service(profile_defaults)[arguments.profile] = policy
        return {"profile": arguments.profile, **_default(policy)}
    tab = arguments.tab(engine)
    if not (warden := tab.feature(Guard).warden):
        raise ConflictError("the page has no policy to tighten; give it one when you open it")
    policy, tightened, ignored = tighten(warden.policy, fields)
    if tightened:
        warden.replace(policy, next(engine.numbers))
        guards = [each.feature(Guard) for each in tab.identity.tabs]
        guards = [guard for guard in guards if guard.warden is warden]
        for guard in guards:
            guard.filtering = guard.filtering or "block_ads" in tightened
            guard.apply_socket_rules()
    changes = {"tightened": tightened, "ignored": ignored, "durable": False}
    return tab.head() | warden.facts() | changes


def _default(policy: NetworkPolicy) -> Json:
    return {"policy_source": "profile_default", "policy": policy_echo(policy), "durable": False}
