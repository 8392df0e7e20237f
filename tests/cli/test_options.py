import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from sketerm_async._cli.options import to_url
from sketerm_async._cli.output import json_line, terminal_safe


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.com", "https://example.com"),
        (" Example.com/a?b=c:d\r\n", "https://Example.com/a?b=c:d"),
        ("\ufeffexample.com", "https://example.com"),
        ("example.com:443", "https://example.com:443"),
        ("example.com:8080/a", "http://example.com:8080/a"),
        ("//example.com", "https://example.com"),
        ("localhost:3000", "http://localhost:3000"),
        ("127.0.0.1", "http://127.0.0.1"),
        ("[::1]:8000", "http://[::1]:8000"),
        ("HTTP://example.com", "HTTP://example.com"),
        ("about:blank", "about:blank"),
        ("/tmp/a b#.html", "file:///tmp/a%20b%23.html"),
    ],
)
def test_what_a_person_types_becomes_a_url(typed, meant):
    assert to_url(typed) == meant


@pytest.mark.parametrize("name", ["deck.pptx", "Book.EPUB", "old.doc", "notes.md", "page.html"])
def test_a_document_in_the_current_folder_is_no_host(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert to_url(name) == f"https://{name}"
    for each in (name, "example.com"):
        (tmp_path / each).touch()
    assert to_url(name) == (tmp_path / name).resolve().as_uri()
    assert to_url("example.com") == "https://example.com"


@seed(2)
@settings(max_examples=200, deadline=None)
@given(st.text() | st.text("ab:/[].1 \0"))
def test_any_text_gives_a_url_or_a_reason(text):
    try:
        url = to_url(text)
    except ValueError:
        return
    assert ":" in url


@seed(2)
@settings(max_examples=200, deadline=None)
@given(st.text())
def test_no_control_character_is_printed(text):
    assert len(json_line(text).splitlines()) == 1
    assert not {*map(chr, (*range(9), *range(11, 32), *range(127, 160)))} & {*terminal_safe(text)}
