import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import InvalidArgsError
from sketerm_async._crawler.scope import Rules, Sites
from sketerm_async._crawler.urls import host_of, normalize, origin_of, path_of


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("HTTP://Example.TEST:80", "http://example.test/"),
        (" https://a.test:443/a/./b/../c?x=1#part\n", "https://a.test/a/c?x=1"),
        ("https://bücher.test/é f", "https://xn--bcher-kva.test/%C3%A9%20f"),
        ("http://0x7f.1:8080\\a", "http://127.0.0.1:8080/a"),
        ("https://ann:secret@a.test/@ann", "https://a.test/@ann"),
        ("https://a.test/#/inbox", "https://a.test/#/inbox"),
        ("https://a.test/#!", "https://a.test/"),
        ("mailto:a@a.test", None),
        ("file:///etc/hosts", None),
        ("http://[", None),
        ("/relative", None),
    ],
)
def test_a_url_has_one_spelling(written, normal):
    assert normalize(written) == normal


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("a.:@/\\?#!% é[]1", max_size=20))
def test_normalising_twice_changes_nothing(rest):
    if url := normalize(f"http://{rest}"):
        assert normalize(url) == url
        assert origin_of(url) + path_of(url) == url
        assert origin_of(url) == f"http://{host_of(url)}"


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("/docs/", "/docs/a", "/old/docs/a"),
        ("/docs/*/print", "/docs/a/b/print", "/docs/print"),
        ("*.pdf$", "/a/b.pdf", "/b.pdf.html"),
        ("?sort=", "/shop?sort=1", "/shop/sort=1"),
        ("https://a.test/x", "/x", "/go?to=https://a.test/x"),
        ("/café", "/café", "/cafe"),
        (re.compile(r"/\d{4}/"), "/2020/a", "/20/a"),
    ],
)
def test_patterns(pattern, hit, miss):
    hit, miss = (normalize(f"https://a.test{path}") for path in (hit, miss))
    assert [Rules(include=pattern).refusal(url, 1) for url in (hit, miss)] == [None, "include"]
    assert [Rules(exclude=[pattern]).refusal(url, 1) for url in (hit, miss)] == ["exclude", None]


@pytest.mark.parametrize("pattern", [r"\.pdf$", "^https://a", "/docs/.*", "/[0-9]+"])
def test_a_regex_given_as_a_string_is_refused(pattern):
    with pytest.raises(InvalidArgsError, match="looks like a regular expression"):
        Rules(exclude=pattern)


def test_signs_of_an_endless_url_space():
    refusal = Rules().refusal
    assert refusal("https://a.test" + "/a/b" * 5, 1) is None
    assert refusal("https://a.test" + "/a/b" * 6, 1) == "repeating_path"
    assert refusal("https://a.test/?" + "x" * 5000, 1) == "url_too_long"
    assert refusal("https://a.test/", 1001) == "endless_depth"
    assert Rules(max_depth=2000).refusal("https://a.test/", 1001) is None


def test_a_site_is_a_host_and_what_lies_below_it():
    starts = {"www.a.test", "ann.pages.test", "127.0.0.1:81"}.__contains__
    inside = ["www.a.test", "a.test", "docs.a.test", "www.ann.pages.test", "127.0.0.1:81"]
    outside = ["nota.test", "a.test.b.test", "a.test:81", "bob.pages.test", "127.0.0.1:82"]

    def within(reach):
        return [host for host in inside + outside if f"http://{host}/" in Sites(reach, starts)]

    assert within("site") == inside
    assert within("host") == ["www.a.test", "127.0.0.1:81"]
    assert within("any") == inside + outside
