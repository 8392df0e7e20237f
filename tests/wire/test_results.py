import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sketerm_async
from sketerm_async import Capabilities, ProtocolMismatchError, SketermError, StaleRefError
from sketerm_async._wire.codec import Splitter, decode
from sketerm_async._wire.errors import BY_CODE, BY_KIND, error_to_wire
from sketerm_async._wire.results import read_result

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def text(content):
    return [{"type": "text", "text": content}]


def raised_by(result):
    with pytest.raises(SketermError) as raised:
        read_result("tool", {**result, "isError": True})
    return raised.value


@quick
@given(st.lists(st.binary().map(lambda data: data.replace(b"\n", b""))), st.data())
def test_lines_survive_any_cut(lines, data):
    wire = b"".join(line + b"\n" for line in lines)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(wire)))))
    splitter = Splitter()
    chunks = [wire[a:b] for a, b in zip([0, *cuts], [*cuts, len(wire)], strict=True)]
    assert [line for chunk in chunks for line in splitter.feed(chunk)] == lines


@quick
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "u", "d83d", "é", '"'])).map("".join))
def test_only_half_characters_are_replaced(value):
    expected = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert decode(json.dumps(value).encode()) == expected


def test_the_three_steps():
    both = {"content": text('{"a": 1}'), "structuredContent": {"a": 2}}
    assert read_result("tool", both).facts == {"a": 2}
    assert read_result("tool", {"content": text(' {"a": 1}')}).facts == {"a": 1}
    with pytest.raises(ProtocolMismatchError, match="--structured") as raised:
        _ = read_result("tool", {"content": text("{typed hunter2")}).facts
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("cls", [*BY_CODE.values(), *BY_KIND.values()])
def test_every_error_crosses_the_wire_and_a_pickle(cls):
    error = raised_by({"structuredContent": {"error": error_to_wire(cls("why", details={"n": 1}))}})
    for each in (error, error.copy(), pickle.loads(pickle.dumps(error))):
        assert (type(each), str(each), each.details["n"]) == (cls, "why", 1)
        assert each.retryable == cls.retryable
    assert getattr(sketerm_async, cls.__name__) is cls


def test_the_table_has_sketerms_twelve_codes():
    retryable = {"timeout", "unavailable", "io_failed", "host_unreachable"}
    assert {code for code, cls in BY_CODE.items() if cls.retryable} == retryable
    assert len(BY_CODE) == 12


def test_errors_as_prose():
    error = raised_by({"content": text('error timeout (retryable): a\nb\ndetails: {"id": 3}')})
    assert isinstance(error, TimeoutError)
    assert (error.message, error.details, error.retryable) == ("a\nb", {"id": 3}, True)
    unknown = raised_by({"content": text("error brand_new: x")})
    assert (type(unknown), unknown.code) == (SketermError, "brand_new")
    assert isinstance(raised_by({"content": text("error failed: unknown id")}), StaleRefError)


def test_a_null_capability_is_false():
    report = Capabilities.from_facts(dict.fromkeys(Capabilities.__struct_encode_fields__))
    assert (report.web_untrusted, report.web_stream, report.web_stream_audio) == (
        False,
        False,
        None,
    )
    assert not report.supports("web_stream")
