"""Capture filters, their pattern language, and the store's bookkeeping."""

import re

import pytest
import re2
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import CaptureFilter, InvalidArgsError
from sketerm_async._wire.network.capture import filter_echo
from sketerm_async._wire.network.capture_bodies import as_received, for_the_wire, inline
from sketerm_async._wire.network.capture_store import MAX_ENTRIES, CaptureStore, Entry, Match
from sketerm_async._wire.network.url_regex import to_re2

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
ATOMS = ["a", "b", "1", "/", ".", r"\.", r"\d", r"\W", "[a1]", "[^a-c]", r"[\d/-]"]
PIECES = st.builds(str.__add__, st.sampled_from(ATOMS), st.sampled_from(["", "", "*", "+", "?"]))
ALTERNATIVES = st.builds(
    lambda start, pieces, end: start + "".join(pieces) + end,
    st.sampled_from(["", "^"]),
    st.lists(PIECES, max_size=4),
    st.sampled_from(["", "$"]),
)


def entry(url="https://api.shop.test/v1", seq=1):
    return Entry(seq=seq, url=url, method="GET", type="xhr")


@quick
@given(st.lists(ALTERNATIVES, min_size=1, max_size=3).map("|".join), st.text("ab1/.-", max_size=6))
def test_a_pattern_matches_as_python_s_does(pattern, url):
    assert bool(re2.search(to_re2(pattern), url)) == bool(re.search(pattern, url))


@quick
@given(st.text("a-z[]^$\\d*+?|(){}é\n", max_size=8))
def test_any_text_is_a_pattern_or_is_refused(pattern):
    try:
        translated = to_re2(pattern)
    except InvalidArgsError:
        return
    re2.compile(translated)


@pytest.mark.parametrize(
    ("clauses", "matches"),
    [
        ({"hosts": ["SHOP.test"]}, True),
        ({"hosts": ["hop.test"]}, False),
        ({"hosts": ["shop.test:443"]}, False),
        ({"url_contains": "/V1"}, False),
        ({"url_regex": "(v1)"}, False),
        ({"url_regex": r"^x|/v\d$", "methods": ["get"]}, True),
        ({"url_contains": "/v1", "types": ["image"]}, False),
    ],
)
def test_clauses_on_the_wire(clauses, matches):
    assert Match(filter_echo(clauses)).by_request(entry()) is matches


@pytest.mark.parametrize(
    "wire",
    [{"typo": 1}, {"hosts": []}, {"url_contains": ""}, {"max_total_bytes": 9}, {"types": None}],
)
def test_the_wire_refuses(wire):
    with pytest.raises(InvalidArgsError):
        filter_echo(wire)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"types": "xhr"}, "list of strings"),
        ({"types": []}, "types must not be empty"),
        ({"types": ["fetch"]}, "is none of"),
        ({"hosts": ["a.test:80"]}, "no port"),
        ({"methods": ["GET POST"]}, "HTTP methods"),
        ({"mime_prefixes": ["text/html;"]}, "starts of types"),
        ({"url_regex": r"/v\d{2}"}, "no counts"),
        ({"url_regex": "*.json"}, "nothing to repeat"),
        ({"url_contains": "é" * 513}, "1,024 bytes"),
        ({"max_body_bytes": 9, "max_total_bytes": 8}, "above max_total_bytes"),
    ],
)
def test_a_bad_filter_names_its_fault(fields, message):
    with pytest.raises(InvalidArgsError, match=message):
        CaptureFilter(**fields)


def test_a_small_total_lowers_the_default_body_cap():
    assert CaptureFilter(max_total_bytes=1000).max_body_bytes == 1000


@quick
@given(st.binary(max_size=40), st.integers(1, 40))
def test_a_body_survives_transcoding_and_is_cut_between_characters(data, limit):
    sent, facts = for_the_wire(data, "text/plain", "windows-1252")
    assert (as_received(sent) if "transcoded_from" in facts else sent) == data
    cut = inline(sent, facts["encoding"], limit)
    assert sent.decode().startswith(cut["body"])
    assert cut["inline_truncated"] == (cut["body"] != sent.decode())


def test_a_full_store_evicts_nothing_and_clearing_makes_room():
    store = CaptureStore({})

    def exchange(seq):
        if store.begin(one := entry(seq=seq)) and store.answered(one, 200, []):
            store.finish(one)

    for seq in range(MAX_ENTRIES + 2):
        exchange(seq)
    assert store.listing(0, 1, False)["exchanges"][0]["seq"] == 0
    store.change("clear", MAX_ENTRIES - 1)
    exchange(9999)
    listing = store.listing(0, 50, False)
    assert [row["cursor"] for row in listing["exchanges"]] == [MAX_ENTRIES, MAX_ENTRIES + 1]
    assert listing["dropped"]["entries_full"] == listing["dropped_total"] == 2
