"""The policy's pure rules. Every name and address here is only a string."""

import json
import pickle
from ipaddress import ip_network
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import InvalidArgsError, NetworkPolicy, Proxy, RefusedError
from sketerm_async._wire.network.hosts import HostEntry, is_private_address, is_private_host
from sketerm_async._wire.network.kinds import BlockReason, ResourceType
from sketerm_async._wire.network.policy import (
    fields_from_wire,
    policy_echo,
    policy_from_echo,
    policy_request,
)
from sketerm_async._wire.network.policy_rules import Ledger, attests_untrusted, judge, tighten
from sketerm_async._wire.network.routes import DIRECT, describe_route, parse_route, route_from_text
from sketerm_async._wire.page.profile_names import check_profile_name

CASES = json.loads((Path(__file__).parent / "data/policy-cases.json").read_text())
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def cases(group, label):
    return pytest.mark.parametrize("case", CASES[group], ids=lambda case: ascii(case[label])[:40])


def from_wire(wire):
    return NetworkPolicy(**fields_from_wire(wire))


@cases("host_entries", "entry")
def test_host_entries(case):
    if case["accept"]:
        assert NetworkPolicy(allow_hosts=[case["entry"]]).allow_hosts == (case["normalized"],)
    else:
        with pytest.raises(InvalidArgsError, match="host entry"):
            NetworkPolicy(allow_hosts=[case["entry"]])


@cases("routes", "route")
def test_routes(case):
    if case["accept"]:
        route = parse_route(case["route"])
        assert (route.kind, route.carries_untrusted) == (case["kind"], case["untrusted_ok"])
        assert str(route) == case.get("canonical", case["route"])
    else:
        with pytest.raises(InvalidArgsError):
            parse_route(case["route"])


@cases("profile_names", "name")
def test_profile_names(case):
    if case["accept"]:
        assert check_profile_name(case["name"]) is None
    else:
        with pytest.raises(InvalidArgsError):
            check_profile_name(case["name"])


@cases("requests", "name")
def test_requests(case):
    state = dict(case.get("state", {}))
    elapsed = state.pop("elapsed_ms", 0) / 1000
    if "exhausted" in state:
        state["exhausted"] = BlockReason(state["exhausted"])
    reason = judge(
        from_wire(case["policy"]),
        Ledger(**state),
        case["url"].ljust(case.get("pad_url_to", 0), "a"),
        ResourceType(case["type"]),
        route=parse_route(case.get("route", "direct")),
        elapsed=elapsed,
        redirect_hop=case.get("redirect_hop", False),
        filter_match=case.get("filter_match", False),
    )
    assert (reason is None, reason or "none") == (case["allow"], case["reason"])


@cases("tighten", "name")
def test_tightening(case):
    live, patch = from_wire(case["live"]), fields_from_wire(case["patch"])
    if "error" in case:
        with pytest.raises(RefusedError):
            tighten(live, patch)
    else:
        policy, tightened, ignored = tighten(live, patch)
        assert (tightened, ignored) == (case["tightened"], case["ignored"])
        assert policy_echo(policy) == policy_echo(live) | case["changes"]


@cases("attestation", "name")
def test_attestation(case):
    assert attests_untrusted(case["answer"]) is case["verified"]


@pytest.mark.parametrize(
    "block",
    [
        *("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12"),
        *("192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15"),
        *("198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "2002::/16", "3fff::/20"),
        "2001::/23",
    ],
)
def test_a_private_range_ends_exactly_at_its_edges(block):
    network = ip_network(block)
    edges = (network[0] - 1, network[0], network[-1], network[-1] + 1)
    assert [is_private_address(str(edge)) for edge in edges] == [False, True, True, False]
    if network.version == 4:
        assert [is_private_address(f"::ffff:{e}") for e in edges] == [False, True, True, False]


@pytest.mark.parametrize(
    "host",
    [
        *("0.0.0.0", "224.0.0.0", "255.255.255.255", "::", "fe80::1%eth0", "fc00::1", "4000::"),
        *(
            "64:ff9b::a00:1",
            "LOCALHOST.",
            "printer.local",
            "db.internal.",
            "0x7f.1",
            "017700000001",
        ),
        *("1.2.3", "a:b", "[x"),
    ],
)
def test_private_hosts(host):
    assert is_private_host(host)


@pytest.mark.parametrize("host", ["notlocalhost", "local.example", "223.255.255.255", "[2000::]"])
def test_public_hosts(host):
    assert not is_private_host(host)


@seeded
@given(st.text("ab1.:[]-x0%f", max_size=12) | st.text(max_size=8))
def test_any_text_is_an_entry_that_matches_itself_or_is_refused(text):
    try:
        entry = HostEntry.parse(text)
    except InvalidArgsError:
        return
    assert entry.matches(str(entry.host), entry.port)


HOSTS = ["a.test", "x.a.test", "b.test", "localhost"]
entries = st.lists(
    st.sampled_from([host + port for host in HOSTS for port in ("", ":443", ":81")]), max_size=3
)
patches = st.fixed_dictionaries(
    {},
    optional={
        "allow_hosts": entries,
        "allow_subresource_hosts": entries,
        "allow_schemes": st.lists(st.sampled_from(["http", "https"]), min_size=1),
        "allow_private_addresses": st.booleans(),
        "block_types": st.lists(st.sampled_from(["image", "document"])),
    },
)


@seeded
@given(patches, patches, st.booleans(), st.booleans())
def test_tightening_never_allows_what_was_refused(start, patch, untrusted, any_host):
    mode = {"untrusted": untrusted, "any_host": any_host and not start.get("allow_hosts")}
    live = from_wire(start | mode)
    try:
        after = tighten(live, fields_from_wire(patch)).policy
    except RefusedError:
        return
    assert policy_from_echo(policy_echo(after)) == after
    for url in (f"{s}://{h}{p}/" for s in ("http", "https") for h in HOSTS for p in ("", ":81")):
        for kind in (ResourceType.DOCUMENT, ResourceType.IMAGE):
            if judge(live, Ledger(), url, kind, route=DIRECT):
                assert judge(after, Ledger(), url, kind, route=DIRECT)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"allow_hosts": "a.test"}, "list of strings"),
        ({"allow_hosts": [f"h{n}.test" for n in range(65)]}, "64 entries"),
        ({"allow_hosts": ["*.a.test"]}, "already covers its subdomains"),
        ({"block_types": ["fetch"]}, "'fetch' is none of"),
        ({"allow_schemes": []}, "allow_schemes"),
        ({"max_requests": 0}, "above 0"),
        ({"max_bytes": True}, "above 0"),
        ({"deadline": float("nan")}, "above 0"),
        ({"untrusted": "yes"}, "true or false"),
        ({"any_host": True, "allow_hosts": ["a.test"]}, "not both"),
        ({"public_only": True, "allow_private_addresses": True}, "allow_private_hosts"),
    ],
)
def test_a_bad_policy_names_its_fault(fields, message):
    with pytest.raises(InvalidArgsError, match=message):
        NetworkPolicy(**fields)


@pytest.mark.parametrize(
    "wire", [{"hosts": []}, {"block_ads": None}, {"max_bytes": -1}, {"deadline": 1}]
)
def test_the_wire_refuses_unknown_keys_and_wrong_types(wire):
    with pytest.raises(InvalidArgsError):
        fields_from_wire(wire)


def test_a_policy_is_a_value_and_sends_only_what_is_set():
    policy = NetworkPolicy(allow_hosts=["A.test"], deadline=1.5)
    assert policy_request(policy) == {"allow_hosts": ["a.test"], "deadline_ms": 1500}
    assert {pickle.loads(pickle.dumps(policy))} == {policy}
    assert policy_from_echo(policy_echo(policy) | {"navigation_guard": {}}) == policy


def test_the_public_web_exempts_only_the_named_private_hosts():
    policy = NetworkPolicy.public_web(allow_private_hosts=["127.0.0.1:81"])
    urls = ("wss://a.test/", "http://127.0.0.1:81/", "http://127.0.0.1:82/", "file:///a")
    reasons = [judge(policy, Ledger(), url, ResourceType.XHR, route=DIRECT) for url in urls]
    assert reasons == [None, None, "private_address", "scheme"]


def test_a_proxy_takes_its_login_apart_or_in_the_url_and_never_shows_it():
    proxy = Proxy("socks5://relay.test:1080", username="ann", password="p@ss:#1")
    assert route_from_text("proxy:socks5h://ann:p%40ss%3A%231@relay.test:1080/") == proxy
    assert pickle.loads(pickle.dumps(proxy)) == proxy
    assert describe_route(proxy) == "proxy:socks5h://relay.test:1080"
    assert "p@ss" not in repr(proxy)


@pytest.mark.parametrize("read", [Proxy, parse_route, route_from_text])
@pytest.mark.parametrize(
    "text", ["proxy:ftp://ann:secret@h:1", "http://ann:secret", "h:1:a:secret"]
)
def test_a_mistyped_route_is_not_quoted(read, text):
    with pytest.raises(InvalidArgsError) as raised:
        read(text)
    assert "secret" not in str(raised.value)
