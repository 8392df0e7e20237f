"""An article in parts, for a vector store."""

import hashlib
import itertools
import random
import re

import pytest
from markdown_it import MarkdownIt

from sketerm_async import Article, InvalidArgsError, read_html
from tests.field.sites.prose import sentences

URL = "http://m.test/p"


def test_chunks_have_their_headings_and_repeat_a_tables_header():
    rows = "".join(f"<tr><td>row {n}<td>{n}" for n in range(3))
    html = f"""<h1>A</h1><h2 id="b c">B <code>x</code></h2><pre># not a heading</pre>
        <h3>C</h3><table><tr><th>Name<th>N{rows}</table><h2 id=d>D</h2><p>One. Two."""
    chunks = read_html(html, url="http://m.test/p#old").chunks(max_chars=60)
    header = "| Name | N |\n| --- | --- |\n"
    assert [(chunk.headings, chunk.url[13:], chunk.markdown) for chunk in chunks] == [
        (("A", "B x"), "/p#b%20c", "# A\n\n## B `x`\n\n```\n# not a heading\n```"),
        (("A", "B x", "C"), "/p#b%20c", f"### C\n\n{header}| row 0 | 0 |"),
        (("A", "B x", "C"), "/p#b%20c", f"{header}| row 1 | 1 |\n| row 2 | 2 |"),
        (("A", "D"), "/p#d", "## D\n\nOne. Two."),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_chunks_lose_no_word_and_cut_no_code(seed):
    choose, numbers = random.Random(seed), iter(range(10**6))

    def words(most):
        return " ".join(f"w{next(numbers)}" for _ in range(choose.randint(1, most)))

    def blocks(depth):
        makers = [
            lambda: f"<p>{words(60)}. <a href=http://m.test/>{words(3)}</a></p>",
            lambda: f"<h2>{words(3)}</h2>",
            lambda: f"<pre>{words(9)}\n\n  # {words(30)}</pre>",
            lambda: f"<ul><li>{blocks(depth + 1)}<li>{blocks(depth + 1)}</ul>",
            lambda: f"<blockquote>{blocks(depth + 1)}</blockquote>",
        ]
        return "".join(choose.choice(makers[: 5 if depth < 3 else 3])() for _ in range(3))

    def parsed(markdown):
        tokens = MarkdownIt(options_update={"maxNesting": 100}).parse(markdown)
        return [token.content for token in tokens if token.type in ("fence", "code_block")]

    article, limit = read_html(blocks(0)), choose.choice([80, 200, 1000])
    chunks = [chunk.markdown for chunk in article.chunks(max_chars=limit)]
    assert " ".join(chunks).replace(">", "").split() == article.markdown.replace(">", "").split()
    assert [code for chunk in chunks for code in parsed(chunk)] == parsed(article.markdown)
    assert all(len(chunk) <= limit or "```" in chunk or chunk.count("## ") > 1 for chunk in chunks)
    assert not any(re.fullmatch(r"(## .*\n*)+", chunk) for chunk in chunks)


def manual(edit=lambda sections: None, title="Manual"):
    sections = {f"Part {n}": [sentences(f"{n}.{p}", 3) for p in range(12)] for n in range(5)}
    edit(sections)
    parts = (f"<h2>{name}</h2><p>{'<p>'.join(texts)}" for name, texts in sections.items())
    html = f"<html lang=en><h1>{title}</h1><p>Read on.{''.join(parts)}"
    return {c.id: c for c in read_html(html, url=URL, whole_page=True).chunks(max_chars=900)}


@pytest.mark.parametrize("seed", range(10))
def test_an_edit_leaves_the_ids_and_hashes_of_the_rest(seed):
    def edit(sections):
        sections["Part 1"].insert(seed, sentences(seed, 3))
        sections["Part 4"][-1] += " Or so."
        del sections["Part 2"]

    before, after = manual(), manual(edit, "Handbook")
    touched = [c for key, c in after.items() if key not in before or before[key].hash != c.hash]
    assert {chunk.headings[-1] for chunk in touched} == {"Handbook", "Part 1", "Part 4"}
    assert len(touched) <= 6 < len(after) / 3
    assert [chunk.index for chunk in after.values()] == list(range(len(after)))
    first = next(iter(after.values()))
    assert first.id in before
    assert (first.language, first.hash) == (
        "en",
        hashlib.sha256(first.markdown.encode()).hexdigest(),
    )


def test_chunks_overlap_and_are_sized_by_the_callers_tokenizer():
    def tokens(text):
        return len(re.findall(r"\w+|\S", text)) + 2

    article = read_html(f"<h1>Log</h1><p>{sentences(1, 40)}<p>{sentences(2, 5)}", whole_page=True)
    chunks = [c.markdown for c in article.chunks(max_length=120, length=tokens, overlap=30)]
    assert len(chunks) > 8
    assert max(map(tokens, chunks)) <= 120
    for early, late in itertools.pairwise(chunks):
        assert late.startswith(f"In {early.rpartition('In ')[2]}")
    for bad in ({"overlap": 1500}, {"max_length": 5}, {"max_length": 5, "length": str.split}):
        with pytest.raises(InvalidArgsError):
            article.chunks(**bad)


def test_a_chunk_knows_its_page_and_equal_sections_have_different_ids():
    markdown = "## Note\n\nSame.\n\n## Note\n\nSame.\n\n## End\n"
    chunks = Article(url=URL, title="", markdown=markdown, text="", pages=((0, 1), (4, 3))).chunks()
    assert [(chunk.page, chunk.markdown[-4:]) for chunk in chunks] == [(1, "ame."), (3, " End")]
    assert chunks[0].id != chunks[1].id
    assert read_html("<h1>Only a heading</h1>").chunks() == []
