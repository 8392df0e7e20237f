"""Reading a tab's policy, tightening it, and the defaults of profiles."""

from msgspec.structs import replace

from ..._wire.arguments.network import PolicyArguments, PolicyResult, PolicySetArguments
from ..._wire.errors import ConflictError, NotFoundError, RefusedError
from ..._wire.network.policy import NetworkPolicy, fields_from_wire, policy_echo
from ..._wire.network.policy_rules import tighten
from ..._wire.page.profile_names import check_profile_name
from ..chromium.process import Chromium
from ..core.registry import tool
from ..core.tabs import handle_in, tabs_of
from ..egress import netns
from ..engine import Engine
from . import untrusted
from .attached import check_tightening
from .guard import Guard
from .policies import profile_defaults


@tool(PolicyArguments)
async def web_policy(engine: Engine, arguments: PolicyArguments) -> PolicyResult:
    """A tab's policy with what it has used and refused, or a profile's default policy."""
    if arguments.profile is not None:
        check_profile_name(arguments.profile)
        if not (policy := engine.service(profile_defaults).get(arguments.profile)):
            raise NotFoundError(f"the profile {arguments.profile!r} has no default policy")
        return replace(_default(policy), backend="headless", policy_active=True)
    tab = tabs_of(engine).named(handle_in(arguments))
    result = PolicyResult(view=tab.handle, policy_active=False)
    if active := tab.feature(Guard).active:
        active.describe(result)
        active.report_use(result)
        chromium = tab.identity.pages.chromium
        if (
            active.policy.untrusted
            and isinstance(chromium, Chromium)
            and netns.is_confined(chromium.process.pid)
        ):
            result.enforced = untrusted.attestation(tab.route)
    return result


@tool(PolicySetArguments)
async def web_policy_set(engine: Engine, arguments: PolicySetArguments) -> PolicyResult:
    """Tighten a tab's policy, or set the default policy of a profile's future tabs."""
    fields = fields_from_wire(arguments.policy)
    if arguments.profile is not None:
        check_profile_name(arguments.profile)
        if (policy := NetworkPolicy(**fields)).untrusted:
            raise RefusedError("a profile cannot be untrusted: that takes an ephemeral page")
        engine.service(profile_defaults)[arguments.profile] = policy
        return replace(_default(policy), profile=arguments.profile)
    tab = tabs_of(engine).named(handle_in(arguments))
    if not (active := tab.feature(Guard).active):
        raise ConflictError("the page has no policy to tighten; give it one when you open it")
    policy, tightened, ignored = tighten(active.policy, fields)
    if engine.settings.is_attached:
        check_tightening(active.policy, policy)
    if tightened:
        active.replace(policy, next(engine.numbers))
        guards = [each.feature(Guard) for each in tab.siblings]
        guards = [guard for guard in guards if guard.active is active]
        for guard in guards:
            guard.filtering = guard.filtering or "block_ads" in tightened
            guard.apply_socket_rules()
        for guard in guards:
            await guard.socket_rules_applied()
        if tab.failure:
            raise tab.failure.copy()
    result = PolicyResult(view=tab.handle, tightened=tightened, ignored=ignored)
    active.describe(result)
    return result


def _default(policy: NetworkPolicy) -> PolicyResult:
    return PolicyResult(policy_source="profile_default", policy=policy_echo(policy))
