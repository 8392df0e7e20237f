"""Our structs for DevTools agree with the protocol that the installed Chromium publishes."""

import json
import urllib.request

import msgspec
import pytest
from msgspec import inspect as types

from sketerm_async._engine import cdp
from tests.attaching.chrome import Chrome

MEMBERS = [*cdp.Command.__subclasses__(), *cdp.Event.__subclasses__()]
# What may stand for each type of the protocol.
FITTING = {
    "string": (types.StrType, types.BytesType),
    "binary": (types.StrType, types.BytesType),
    "integer": types.IntType,
    "number": types.FloatType,
    "boolean": types.BoolType,
    "array": types.CollectionType,
    "object": (types.StructType, types.DictType),
}


@pytest.fixture(scope="module")
def protocol(tmp_path_factory):
    """Each domain's commands, events and types, by their full names."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with Chrome(tmp_path_factory.mktemp("home"), kind="any") as chrome:
        domains = json.load(direct.open(f"{chrome.url}/json/protocol"))["domains"]
    return {
        (group, f"{domain['domain']}.{each.get('name') or each['id']}"): each
        for domain in domains
        for group in ("commands", "events", "types")
        for each in domain.get(group, ())
    }


def field_faults(protocol, domain, ours, properties, *, is_sent):
    theirs = {each["name"]: each for each in properties}
    needed = {name for name, each in theirs.items() if not each.get("optional")}
    required = {field.encode_name for field in ours.fields if field.required}
    for name in needed - required if is_sent else (required - needed) & theirs.keys():
        yield f"{ours.cls.__qualname__}.{name} must be {'required' if is_sent else 'optional'}"
    for field in ours.fields:
        place = f"{ours.cls.__qualname__}.{field.encode_name}"
        if field.encode_name not in theirs:
            yield f"{place} does not exist"
            continue
        kind, shape, home = field.type, theirs[field.encode_name], domain
        while not isinstance(kind, types.AnyType):
            if isinstance(kind, types.UnionType):
                (kind,) = (each for each in kind.types if not isinstance(each, types.NoneType))
            elif name := shape.get("$ref"):
                home = name.rpartition(".")[0] or home
                shape = protocol["types", f"{home}.{name.rpartition('.')[2]}"]
            elif shape["type"] == "integer" and isinstance(kind, types.FloatType) and not is_sent:
                break
            elif not isinstance(kind, FITTING[shape["type"]]):
                yield f"{place} must be of type {shape['type']}"
                break
            elif shape["type"] == "array":
                kind, shape = kind.item_type, shape["items"]
            else:
                if isinstance(kind, types.StructType) and kind.cls is not ours.cls:
                    inner = shape["properties"]
                    yield from field_faults(protocol, home, kind, inner, is_sent=is_sent)
                break


def faults(protocol, member):
    name, is_command = cdp.method_of(member), issubclass(member, cdp.Command)
    theirs = protocol.get(("commands" if is_command else "events", name))
    if theirs is None:
        return [f"{name} does not exist"]
    parts = [(member, "parameters", is_command)]
    if is_command and cdp.result_of(member):
        parts.append((cdp.result_of(member), "returns", False))
    domain = name.partition(".")[0]
    return [
        fault
        for ours, part, is_sent in parts
        for fault in field_faults(
            protocol, domain, types.type_info(ours), theirs.get(part, ()), is_sent=is_sent
        )
    ]


def test_every_command_and_event_is_chromiums(protocol):
    assert len(MEMBERS) > 100
    found = [fault for member in MEMBERS for fault in faults(protocol, member)]
    assert not found, "\n".join(found)


def test_the_check_finds_each_kind_of_fault(protocol):
    class Result(cdp.Data):
        loader_id: str

    class Navigate(cdp.Data):
        address: str
        referrer: int = 0

    def found(ours, part, is_sent):
        theirs = protocol["commands", "Page.navigate"][part]
        listed = field_faults(protocol, "Page", types.type_info(ours), theirs, is_sent=is_sent)
        return [each.rpartition(".")[2] for each in listed]

    assert found(Navigate, "parameters", True) == [
        "url must be required",
        "address does not exist",
        "referrer must be of type string",
    ]
    assert found(Result, "returns", False) == ["loaderId must be optional"]


def test_a_field_at_its_default_is_not_sent():
    command = cdp.Page.CaptureScreenshot(quality=0, optimize_for_speed=False)
    assert msgspec.to_builtins(command) == {"quality": 0, "optimizeForSpeed": False}
