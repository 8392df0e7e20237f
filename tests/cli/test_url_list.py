from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import InvalidArgsError
from sketerm_async._cli.url_list import read_url_list

A, B = "https://a.test/x,y;z", "https://b.test/café"


def read(text, name="urls.txt", encoding="utf-8"):
    warnings = []
    return list(read_url_list(text.encode(encoding), name, warnings.append)), warnings


@pytest.mark.parametrize("name", ["urls.txt", "urls.csv", "<stdin>"])
@pytest.mark.parametrize(
    "text",
    [
        f"URL\n{A}\n{B}\n",
        f"\ufeffurl\r\n{A}\r\n\r\n  {B}\xa0\r\n",
        f"{A}\r{B}",
        f"# to do\n{A}  # the first\n#https://old.test/\n{B}\n",
        f'"{A}"\n<{B}>\n',
        f"```\n{A}\n{B}\n```\n",
        f"{A}\tFirst\n{B}\tSecond\n",
        f'Name,Page URL,Hits\nOne,"{A}",1\n,,\n"Two, too",{B},2\n',
        f'sep=;\nMy export\n\nSite;URL\na.test;"{A}"\nb.test;{B}\n',
        f"Address\tCanonical Link\n{A}\thttps://c.test/\n{B}\t\n",
        f'Titel,Adresse\nEins,"{A}"\nZwei,{B}\n',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text, name):
    assert read(text, name) == ([A, B], [])


def test_powershell_saves_utf_16():
    assert read(f"{A}\r\n{B}\r\n", encoding="utf-16") == ([A, B], [])


def test_a_csv_file_needs_no_heading():
    assert read(f'"{A}",First\n{B},Second\n', "list.csv") == ([A, B], [])


def test_bare_hosts_get_a_scheme():
    urls, _ = read("example.org\nwww.example.org/a?b\nlocalhost:8000\n127.0.0.1/x\n")
    assert urls == [
        "https://example.org",
        "https://www.example.org/a?b",
        "http://localhost:8000",
        "http://127.0.0.1/x",
    ]


def test_a_line_without_a_url_is_named_and_skipped():
    urls, warnings = read(f"{A}\nTotal: 2\nmailto:a@a.test\n/etc/hosts\n{B}\n")
    assert urls == [A, B]
    assert [warning.split(":")[0] for warning in warnings] == [
        f"urls.txt, line {line}" for line in (2, 3, 4)
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("", "utf-8", "holds no URL"),
        ("url\n", "utf-8", "holds no URL"),
        (f"{A}\n{B}\n", "cp1252", "line 2, is not UTF-8"),
        ("from,to\nhttps://a.test/,https://b.test/\n", "utf-8", "several columns"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(text, encoding, cause):
    with pytest.raises(InvalidArgsError, match=cause):
        read(text, encoding=encoding)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*',;\t|"\n\r #\0[', A, "url", "a.test", "http://"])).map("".join))
def test_any_text_gives_http_urls_or_our_error(text):
    try:
        urls, _ = read(text, "list.csv")
    except InvalidArgsError:
        return
    assert all(url.startswith(("http://", "https://")) for url in urls)


@pytest.mark.parametrize(
    "text",
    [
        f'["{A}", "{B}"]',
        f'\ufeff{{"id": 1, "URL": "{A}", "image": "https://c.test/"}}\r\n\r\n{{"URL": "{B}"}}\r\n',
        f'{{"count": 2, "items": [{{"page": "{A}"}},\n{{"page": "{B}"}}]}}',
        f"<?xml version='1.0'?><urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>",
        f"# Docs\n\n> About us\n\n## Guides\n- [One]({A}): first\n- <{B}> ![](https://c.test/)\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_a_sitemap_and_markdown(text, encoding):
    urls, warnings = read(text, encoding=encoding)
    assert (list(map(unquote, urls)), warnings) == ([A, B], [])


def test_among_several_columns_it_asks():
    table = f"sku,Image URL,Product URL\n1,https://c.test/1.jpg,{B}\n".encode()
    with pytest.raises(InvalidArgsError, match="--url-column 'Image URL' or 'Product URL'"):
        list(read_url_list(table, "a.csv", print))
    assert list(read_url_list(table, "a.csv", print, "product url")) == [B]
    with pytest.raises(InvalidArgsError, match="no column 'link'"):
        list(read_url_list(table, "a.csv", print, "link"))
