"""Reading and tightening policies, and routes, which lead nowhere else."""

from ..._wire.errors import ConflictError, NotFoundError, RefusedError
from ..._wire.network.policy import NetworkPolicy, fields_from_wire, policy_echo
from ..._wire.network.policy_rules import broker_for, tighten
from ..._wire.page.profile_names import check_profile_name
from .._guard import usable_route
from .._world import World
from .registry import Arguments, Facts, tool

_LOCAL_PROXY = "socks5h://127.0.0.1:9050"


def _default(policy: NetworkPolicy) -> Facts:
    return {"policy_source": "profile_default", "policy": policy_echo(policy), "durable": False}


@tool("web_policy")
def status(world: World, arguments: Arguments) -> Facts:
    if name := arguments.get("profile"):
        if name not in world.profile_policies:
            raise NotFoundError(f"the profile {name} has no default policy")
        return {
            "backend": "headless",
            "policy_active": True,
            **_default(world.profile_policies[name]),
        }
    tab = world.tab(arguments)
    if (guard := tab.guard) is None:
        return tab.head() | {"policy_active": False, "policy_source": "none"}
    facts = tab.head() | {
        "policy_active": True,
        "policy_source": "call",
        "policy_serial": guard.serial,
        "policy": policy_echo(guard.policy),
        "requests": guard.ledger.requests,
        "bytes": guard.ledger.bytes,
        "navigations": guard.ledger.navigations,
        "ms_left": max(round(((guard.policy.deadline or 0) - guard.elapsed) * 1000), 0),
        "exhausted": guard.exhausted is not None,
        "exhausted_reason": guard.exhausted or "none",
        "denied": dict(guard.ledger.denied),
        "durable": False,
    }
    if guard.policy.untrusted:
        sockets = {"internet_sockets": "denied", "websockets": False, "webrtc": False}
        facts["enforced"] = sockets | {"http_broker": broker_for(str(guard.route))}
    return facts


@tool("web_policy_set")
def change(world: World, arguments: Arguments) -> Facts:
    fields = fields_from_wire(arguments["policy"])
    if name := arguments.get("profile"):
        check_profile_name(name)
        if (policy := NetworkPolicy(**fields)).untrusted:
            raise RefusedError("a profile cannot be untrusted")
        world.profile_policies[name] = policy
        return {"profile": name, **_default(policy)}
    tab = world.tab(arguments)
    if (guard := tab.guard) is None:
        raise ConflictError("the tab was opened with no policy")
    guard.policy, tightened, ignored = tighten(guard.policy, fields)
    guard.serial += bool(tightened)
    facts = {"policy_serial": guard.serial, "policy": policy_echo(guard.policy)}
    return tab.head() | facts | {"tightened": tightened, "ignored": ignored}


@tool("web_route_exit")
def route_exit(world: World, arguments: Arguments) -> Facts:
    route = usable_route(arguments["route"])
    proxy = {"direct": None, "proxy": route.target}.get(route.kind, _LOCAL_PROXY)
    proxy = world.route_exits.get(str(route), proxy)
    return {"route": str(route), "kind": route.kind, "proxy": proxy, "reused": False}
