"""A seeded part of `benchmarks/auto_judge.py`."""

import pytest

from tests.field.loading.both_ways import compare, pages_of


@pytest.mark.parametrize(
    ("name", "count", "most_rendered"),
    [("Publican", 40, 12), ("MediaWiki", 8, 8), ("Gitea", 8, 8), ("django-oscar", 20, 20)],
)
async def test_auto_gives_what_the_browser_does(tmp_path, name, count, most_rendered):
    async with pages_of(name, tmp_path, count) as urls:
        found = await compare(name, urls)
    assert (found.different, found.pages) == ([], count)
    assert found.rendered <= most_rendered
