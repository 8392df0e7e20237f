"""Each of the reader's shortcuts gives what its general path gives."""

import random
from html import escape

import pytest

from sketerm_async import extract_html, read_html
from sketerm_async._reader.tree.urls import Urls
from sketerm_async._wire.urls import join_url


@pytest.mark.parametrize("seed", range(5))
def test_plain_elements_are_read_as_those_that_take_the_long_way(seed):
    """A role or an id that means nothing keeps an element off the layout's shortcuts."""
    choose = random.Random(seed).choice
    plain = ["div", "p", "ul", "ol", "dd", "section", "article", "figure", "span", "span"]
    others = ["li", "h2", "b", "s", "code", "pre", "blockquote", "dl", "dt", "a href=/a", "summary"]
    styles = ["display:inline", "display:block", "display:flex", "white-space:pre", "float:left"]
    styles += ["visibility:hidden", "font-family:monospace", "vertical-align:super"]
    extras = [""] * 12 + [f" style={each}" for each in styles]
    extras += [f" class={each}" for each in ("note", "title", "sr-only", "author", "other")]

    def element(depth):
        if depth > 4 or choose([True, False, False]):
            return choose(["One", " two ", "3", "\n", " ", "<br>", "a\nb", "<img src=/i.png>"])
        tag = choose(choose([plain, plain, others]))
        mark = "" if tag not in plain else "{id}" if tag == "span" else "{role}"
        inner = "".join(element(depth + 1) for _ in range(choose(range(4))))
        return f"<{tag}{choose(extras)}{mark}>{inner}</{tag.split()[0]}>"

    for _ in range(60):
        html = "".join(element(0) for _ in range(3))
        short, long = (
            read_html(html.format(**marks), whole_page=True)
            for marks in ({"id": "", "role": ""}, {"id": " id=x", "role": " role=generic"})
        )
        assert (short.markdown, short.text) == (long.markdown, long.text), html


@pytest.mark.parametrize("seed", range(3))
def test_a_field_of_one_text_is_read_as_one_of_several(seed):
    """A comment in a text makes two of it, which keeps the field off its shortcut."""
    choose = random.Random(seed).choice
    signs = "ab1.*_`#<&[|\\é語😀  \n\t\xa0\xad\u200b\x7f\u2028"
    tags = ["p", "span", "b", "h2", "li", "button", "code", "pre", "s", "sup", "q", "a href=#a"]
    texts = [escape("".join(choose(signs) for _ in range(choose(range(1, 6))))) for _ in range(300)]
    items = [(choose(tags), text) for text in texts]
    html = "".join(f"<div><{tag} class=v>{text}@</{tag.split()[0]}></div>" for tag, text in items)
    schema = {"item": "div", "fields": {"value": ".v"}}
    short, long = (extract_html(html.replace("@", end), schema) for end in ("", "<!----> "))
    assert list(short) == list(long)
    assert len(short) > 250


@pytest.mark.parametrize(
    "base", ["http://a.test/", "https://a.test:8/b/c.html?d=/e", "http://a.test/b//c/"]
)
def test_a_simple_link_leads_where_the_standard_has_it_lead(base):
    choose = random.Random(0).choice
    parts = [*"a_//.#?:,", "b-1", "../", "./", "..", "x=1", ".html", "%2e"]
    starts = ["", "", "/", "http://a.test", "https://b.c-d.test/", "http://xn--a.x", "http://a.1"]
    for _ in range(3000):
        written = choose(starts) + "".join(choose(parts) for _ in range(choose(range(5))))
        assert Urls(base).absolute(written) == join_url(base, written), written
