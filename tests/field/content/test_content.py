"""Known text, put into real applications, comes back whole from a crawl, today and tomorrow."""

import re
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from sketerm_async import read_html
from tests.field.content.applications import APPLICATIONS
from tests.field.content.judging import score

# The others are in `benchmarks/applications.py`.
QUICK = ("MediaWiki", "Gitea", "django-oscar", "django-machina", "DokuWiki")


@pytest.mark.parametrize("name", QUICK)
async def test_a_crawl_keeps_what_was_written(name, tmp_path):
    found = await score(APPLICATIONS[name], tmp_path, 4)
    assert (found.lost, found.changed) == ([], [])
    # These pages are short, so a few labels are a large share.
    assert found.furniture < 0.1, found.commonest


def test_every_box_of_debians_handbook_is_kept():
    def letters(text):
        return re.sub(r"[\W_]+", "", text)

    boxes, lost = 0, []
    for path in Path("/usr/share/doc/debian-handbook/html/en-US").glob("*.html"):
        text = letters(read_html(source := path.read_bytes()).text)
        for box in LexborHTMLParser(source).css("div.sidebar p.title"):
            boxes += 1
            lost += [box.text()] * (letters(box.text()) not in text)
    assert (boxes > 400, lost) == (True, [])
