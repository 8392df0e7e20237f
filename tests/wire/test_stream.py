import json
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import InvalidArgsError, ProtocolMismatchError, StreamProtocolError
from sketerm_async._wire.input.events import KeyEvent, PointerEvent, TextEvent, WheelEvent
from sketerm_async._wire.stream import commands as commands
from sketerm_async._wire.stream.events import (
    AudioPacket,
    Cursor,
    CursorImage,
    Damage,
    FrameEnd,
    SurfaceSize,
    bands,
)
from sketerm_async._wire.stream.framing import CommandDecoder, StreamDecoder, encode, read_endpoint

CASES = json.loads((Path(__file__).parent / "data" / "stream-cases.json").read_text())
TOKEN = CASES["token"]
AUTH = encode(commands.Auth(TOKEN))

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def cases(*groups):
    listed = [case for group in groups for case in CASES[group]]
    return pytest.mark.parametrize("case", listed, ids=[case["name"] for case in listed])


def filling(case):
    fill = case.get("fill", {"byte": 0, "count": 0})
    return bytes([fill["byte"]]) * fill["count"]


def wire(case):
    return bytes.fromhex(case["hex"]) + filling(case)


def message(fields, fill=b""):
    """The message that a vector's `decoded` describes."""

    def pick(*names):
        return [fields[name] for name in names]

    def data(name):
        return fill if fields[name] is None else bytes.fromhex(fields[name])

    match fields["type"]:
        case "surface":
            return SurfaceSize(*pick("pixel_w", "pixel_h", "logical_w", "logical_h"))
        case "damage":
            return Damage(*pick("x", "y", "w", "h"), data("pixels"))
        case "frame_end":
            return FrameEnd(fields["serial"])
        case "cursor" if fields["kind"] == "name":
            return Cursor(*pick("cursor_name", "visible"))
        case "cursor":
            image = CursorImage(*pick("w", "h", "hot_x", "hot_y"), data("pixels"))
            return Cursor("", fields["visible"], image)
        case "audio":
            return AudioPacket(*pick("pts_us", "rate", "channels", "samples"), data("packet"))
        case "auth":
            return commands.Auth(fields["token"])
        case "pointer":
            action = ["move", "down", "up", "leave"].index(fields["action"])
            button = ["left", "middle", "right"].index(fields["button"])
            return commands.Pointer(action, *pick("x", "y"), button, *pick("clicks", "mods"))
        case "wheel":
            return commands.Wheel(*pick("x", "y", "dx", "dy", "mods"))
        case "key":
            return commands.KeyEdge(["down", "up"].index(fields["action"]), *pick("mods", "key"))
        case "text":
            return commands.Text(fill.decode() if fields["text"] is None else fields["text"])
        case "focus":
            return commands.Focus(fields["focused"])
        case "resize":
            return commands.Resize(*pick("logical_w", "logical_h"))
        case "ack":
            return commands.Ack(fields["serial"])


def client_after_setup(case):
    decoder = StreamDecoder(audio=case.get("audio", True))
    list(decoder.feed(bytes.fromhex(case.get("setup", ""))))
    return decoder


def server_after_auth():
    decoder = CommandDecoder(TOKEN)
    list(decoder.feed(AUTH))
    return decoder


@cases("server_to_client")
def test_server_message_decodes_and_encodes(case):
    expected = message(case["decoded"], filling(case))
    assert list(client_after_setup(case).feed(wire(case))) == [expected]
    assert encode(expected) == wire(case)


@cases("client_to_server")
def test_client_message_decodes_and_encodes(case):
    expected = message(case["decoded"], filling(case))
    decoder = CommandDecoder(TOKEN) if case["name"] == "auth" else server_after_auth()
    if isinstance(expected, commands.Ack):
        decoder.window.add(expected.serial)
    assert list(decoder.feed(wire(case))) == [expected]
    assert encode(expected) == wire(case)
    if "modifiers" in case["decoded"]:
        names = {name.replace("control", "ctrl") for name in case["decoded"]["modifiers"]}
        assert expected.event.modifiers == names & {"shift", "ctrl", "alt", "meta"}


@cases("malformed_server_to_client")
def test_client_fails_closed(case):
    decoder = client_after_setup(case)
    if case.get("eof"):
        assert list(decoder.feed(wire(case))) == []
    with pytest.raises(StreamProtocolError) as caught:
        decoder.end() if case.get("eof") else next(decoder.feed(wire(case)))
    assert caught.value.details["rule"] == case["rule"]
    if not case.get("eof"):
        with pytest.raises(StreamProtocolError):
            next(decoder.feed(encode(Cursor("default"))))


@cases("malformed_client_to_server")
def test_server_fails_closed(case):
    decoder = CommandDecoder(TOKEN)
    for serial in case.get("outstanding", ()):
        decoder.window.add(serial)
    list(decoder.feed(bytes.fromhex(case.get("setup", ""))))
    with pytest.raises(StreamProtocolError) as caught:
        next(decoder.feed(wire(case)))
    assert TOKEN not in str(caught.value)


@cases("extensions")
def test_extensions_that_were_not_asked_for_are_refused(case):
    with pytest.raises(StreamProtocolError, match="unknown tag"):
        next(client_after_setup(case).feed(wire(case)))


def test_only_known_key_names_pass_the_server():
    names = CASES["key_names"]
    for name in [*names["accept"], *names["accept_newest_only"], *CASES["physical_keys"].values()]:
        edge = commands.KeyEdge(0, 0, name)
        assert list(server_after_auth().feed(encode(edge))) == [edge]
    for name in names["refuse"]:
        with pytest.raises(StreamProtocolError):
            next(server_after_auth().feed(encode(commands.KeyEdge(0, 0, name))))


def cut(data, points):
    edges = [0, *sorted(point % (len(data) + 1) for point in points), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


cuts = st.lists(st.integers(0, 10_000), max_size=20)


@seeded
@given(st.sampled_from(CASES["sessions"]), cuts | st.just(range(400)))
def test_a_session_decodes_the_same_however_it_is_cut(session, points):
    decoder = StreamDecoder(audio=True)
    for step in session["steps"]:
        if "server" in step:
            pieces = cut(bytes.fromhex(step["server"]), points)
            events = [event for piece in pieces for event in decoder.feed(piece)]
            assert events == [message(fields) for fields in step["decoded"]]
        else:
            assert decoder.acknowledge(step["ack"]).hex() == step["client"]
    decoder.end()


SERVER_BYTES = b"".join(
    map(
        encode,
        [
            Cursor("", True, CursorImage(2, 1, 1, 0, bytes(8))),
            SurfaceSize(4, 4, 320, 240),
            Damage(1, 1, 2, 2, bytes(range(16))),
            AudioPacket(7, 48000, 2, 960, b"opus"),
            Cursor("text"),
            FrameEnd(1),
        ],
    )
)
CLIENT_BYTES = AUTH + b"".join(
    wire(case)
    for case in CASES["client_to_server"]
    if "fill" not in case and case["decoded"]["type"] not in ("auth", "ack")
)


@pytest.mark.parametrize(
    ("valid", "new_decoder"),
    [
        (SERVER_BYTES, lambda: StreamDecoder(audio=True)),
        (CLIENT_BYTES, lambda: CommandDecoder(TOKEN)),
    ],
    ids=["client", "server"],
)
@seeded
@given(
    edits=st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 2), st.binary(max_size=4))),
    points=cuts,
)
def test_corrupt_bytes_are_refused_or_mean_exactly_what_they_say(valid, new_decoder, edits, points):
    data = bytearray(valid)
    for where, removed, added in edits[:3]:
        data[where % len(valid) : where % len(valid) + removed] = added

    def decode(pieces):
        decoder, messages = new_decoder(), []
        try:
            for piece in pieces:
                messages.extend(decoder.feed(piece))
            decoder.end()
        except StreamProtocolError as error:
            return messages, str(error)
        return messages, None

    messages, failure = decode([bytes(data)])
    assert decode(cut(bytes(data), points)) == (messages, failure)
    understood = b"".join(map(encode, messages))
    assert data.startswith(understood)
    assert failure or understood == data


def test_closing_is_orderly_only_between_frames():
    orderly = []
    for length in range(len(SERVER_BYTES) + 1):
        decoder = StreamDecoder(audio=True)
        events = list(decoder.feed(SERVER_BYTES[:length]))
        try:
            decoder.end()
        except StreamProtocolError:
            continue
        orderly.append(len(events))
    assert orderly == [0, 1, 2, 6]


def test_a_length_is_refused_before_room_is_made_for_it():
    decoder = StreamDecoder()
    tracemalloc.start()
    with pytest.raises(StreamProtocolError, match="4194305 bytes; a message has 1 to 4194304"):
        next(decoder.feed((4_194_305).to_bytes(4, "little")))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize("serial", [0, 2, True, "1"])
def test_a_wrong_acknowledgement_is_refused_and_spoils_nothing(serial):
    decoder = StreamDecoder(audio=True)
    list(decoder.feed(SERVER_BYTES))
    with pytest.raises(InvalidArgsError, match=r"outstanding frames are \[1\]"):
        decoder.acknowledge(serial)
    assert decoder.acknowledge(1) == encode(commands.Ack(1))


def test_numpy_views_damage_where_it_was_received():
    damage = list(StreamDecoder(audio=True).feed(SERVER_BYTES))[2]
    array = np.asarray(damage)
    assert array[1, 0].tolist() == [8, 9, 10, 11]
    assert np.shares_memory(array, np.frombuffer(damage.bgra, np.uint8))


def test_a_large_rectangle_is_cut_into_legal_bands():
    pixels = np.random.default_rng(1).bytes(1280 * 500 * 4)
    pieces = bands(0, 10, 1280, 500, pixels)
    assert [(piece.y, piece.height) for piece in pieces] == [(10, 204), (214, 204), (418, 92)]
    assert b"".join(piece.bgra for piece in pieces) == pixels


def test_input_events_survive_the_wire():
    sent = [
        PointerEvent(action="down", x=-3, y=9, button="right", clicks=2, modifiers=["meta"]),
        WheelEvent(x=1, y=2, dx=-3, dy=4, modifiers=["shift", "alt"]),
        KeyEvent(key="ArrowLeft", modifiers=["Control"]),
        TextEvent(text="€" * 2000),
    ]
    data = b"".join(encode(each) for event in sent for each in commands.commands_for(event))
    assert [each.event for each in server_after_auth().feed(data)] == [
        *sent[:2],
        KeyEvent(action="down", key="Left", modifiers=["ctrl"]),
        KeyEvent(action="up", key="Left", modifiers=["ctrl"]),
        TextEvent(text="€" * 1365),
        TextEvent(text="€" * 635),
    ]


ANSWER = {
    "backend": "headless",
    "view": 7,
    "pane": 7,
    "route": "proxy:http://127.0.0.1:1",
    "socket_path": "/run/page.sock",
    "token": TOKEN,
    "protocol_version": 1,
    "max_unacked_frames": 2,
    "pixel_format": "bgra-premultiplied",
    "audio": False,
    "max_fps": 30,
}


def test_an_endpoint_never_shows_its_token():
    endpoint = read_endpoint(ANSWER, handle=7, max_fps=30)
    assert (endpoint.auth.token, endpoint.max_fps) == (TOKEN, 30)
    assert TOKEN not in repr(endpoint)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("protocol_version", 2),
        ("protocol_version", True),
        ("backend", "gui"),
        ("pane", 8),
        ("socket_path", "page.sock"),
        ("token", TOKEN.upper()),
        ("max_unacked_frames", 3),
        ("pixel_format", "rgba"),
        ("encoding", "encoded"),
        ("audio", "yes"),
        ("max_fps", 60),
        ("max_fps", None),
    ],
)
def test_an_endpoint_that_differs_from_the_request_is_refused(name, value):
    with pytest.raises(ProtocolMismatchError, match=name) as caught:
        read_endpoint({**ANSWER, name: value}, handle=7, max_fps=30)
    assert TOKEN not in str(caught.value).lower()
