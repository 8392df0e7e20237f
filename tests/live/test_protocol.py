import json
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import LiveSessionError
from sketerm_async._live import protocol

SECRET = "hunter2-секрет"
MISSING = object()
LABEL = {"kind": "label", "value": "Password"}


def line(**changes):
    request = {"version": 1, "id": "7", "token": "t", "action": "status", "args": {}, **changes}
    return json.dumps({k: v for k, v in request.items() if v is not MISSING}).encode()


def click(locator):
    return line(action="click", args={"locator": locator})


def fill(value):
    return line(action="fill", args={"locator": LABEL, "value": value})


REFUSED = {
    "malformed_json": [b"", b"{", b'"\xff"', b"NaN", b"[" * 500_000, rb'{"id": "\ud83d"}'],
    "unsupported_version": [line(version=2), line(version="1"), line(version=2, more=1)],
    "unknown_action": [line(action="evaluate"), line(action="select-tab"), line(action=SECRET)],
    "invalid_request": [
        b"[]",
        b"null",
        *(line(**{key: MISSING}) for key in ("version", "id", "token", "action", "args")),
        line(version=True),
        line(**{SECRET: 1}),
        line(id=""),
        line(id=7),
        line(id="i" * 129),
        line(token="t" * 129),
        line(action="a" * 33),
        line(args=[]),
        line(args={SECRET: 1}),
        line(action="click"),
        *(line(action="select_tab", args={"index": bad}) for bad in (-1, 0.5, "0", True, 2**80)),
        line(action="goto", args={"url": "u" * 8193}),
        line(action="screenshot", args={"out": "o" * 4097}),
        line(action="press", args={"key": "k" * 129}),
        click({**LABEL, "name": "only for roles"}),
        click({**LABEL, "nth": 1}),
        click({**LABEL, "partial": "yes"}),
        click({**LABEL, "value": ""}),
        click({**LABEL, "value": "v" * 4097}),
        click({"kind": "role", "value": "button", "name": None}),
        fill(""),
        fill([SECRET]),
    ],
    "invalid_locator": [
        click("#id"),
        click(None),
        line(action="inspect", args={"locator": None}),
        click({"kind": "xpath", "value": "//a"}),
        click({"kind": "role", "value": SECRET}),
    ],
    "fill_too_large": [fill("x" * 65537), fill("é" * 32769)],
}


@pytest.mark.parametrize("code", REFUSED)
def test_a_bad_request_gets_its_code_and_is_not_quoted(code):
    for request in REFUSED[code]:
        with pytest.raises(LiveSessionError) as caught:
            protocol.decode_request(request)
        assert caught.value.code == code, request[:200]
        assert SECRET not in caught.value.message


def test_requests_at_every_limit_are_accepted():
    for request in [
        line(id="i" * 128, token="t" * 128),
        line(action="goto", args={"url": "u" * 8192}),
        line(action="inspect"),
        line(action="close_tab", args={"index": 0}),
        click({"kind": "role", "value": "treeitem", "name": "é" * 4096, "partial": True}),
        fill("é" * 32768),
    ]:
        assert protocol.decode_request(request).id == json.loads(request)["id"]


def test_the_protocol_has_fourteen_actions_and_eighty_two_roles():
    assert (len(protocol.ACTIONS), len(protocol.ROLES)) == (14, 82)
    quick = {name for name, action in protocol.ACTIONS.items() if action.deadline == 5}
    assert quick == {"status", "tabs", "close"}


def test_a_request_prints_without_its_token_or_value():
    request = protocol.encode_request("7", "the-token", "fill", {"locator": LABEL, "value": SECRET})
    shown = repr(protocol.decode_request(request))
    assert "Password" in shown
    assert SECRET not in shown
    assert "the-token" not in shown


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["role", "button", "text", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["kind", "value", "name", "partial"]), inner)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from(list(protocol.ACTIONS)),
    st.dictionaries(st.sampled_from(["locator", "value", "index", "url"]), json_values, max_size=2),
)
def test_client_and_server_agree_on_any_arguments(action, args):
    def accepts(check, *given):
        try:
            check(*given)
        except LiveSessionError:
            return False
        return True

    assert accepts(protocol.encode_request, "7", "t", action, args) == accepts(
        protocol.decode_request, line(action=action, args=args)
    )


def test_a_frame_may_be_cut_anywhere():
    chooser = random.Random(1)
    wire = fill("é😀" * 20).replace(b"Password", "Contraseña".encode()) + b"\n"
    for _ in range(100):
        cuts = [0, *sorted(chooser.sample(range(1, len(wire)), 5)), len(wire)]
        reader = protocol.FrameReader()
        lines = [reader.feed(wire[cuts[i] : cuts[i + 1]]) for i in range(6)]
        assert lines == [None] * 5 + [wire[:-1]]


def test_a_frame_holds_one_mebibyte_with_its_newline():
    longest = b" " * (protocol.MAX_FRAME_BYTES - 1)
    assert protocol.FrameReader().feed(longest + b"\n") == longest
    with pytest.raises(LiveSessionError, match="1048576"):
        protocol.FrameReader().feed(longest + b" \n")


@pytest.mark.parametrize(
    "response",
    [
        b"nonsense",
        b"[]",
        b'{"version": 2, "id": "7", "ok": true, "result": 1}',
        b'{"version": 1, "id": "8", "ok": true, "result": 1}',
        b'{"version": 1, "id": "7", "ok": true}',
        b'{"version": 1, "id": "7", "ok": false, "result": 1}',
        b'{"version": 1, "id": "7", "ok": false, "error": {"code": 1, "message": ""}}',
    ],
)
def test_a_response_that_breaks_the_protocol_is_invalid(response):
    with pytest.raises(LiveSessionError) as caught:
        protocol.decode_response(response, "7")
    assert caught.value.code == "invalid_response"


def test_an_error_survives_pickling():
    copy = pickle.loads(pickle.dumps(LiveSessionError("final_tab", "The last tab.")))
    assert (copy.code, str(copy)) == ("final_tab", "The last tab.")
