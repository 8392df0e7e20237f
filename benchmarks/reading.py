"""`read_html` beside trafilatura on pages of WCXB: metadata and CPU time.

The main content is scored by `train_reader.py --folds`, since the shipped weights have seen these
pages. A title or an author is right if it has the label's words, and a date if it is the same day.
"""

import argparse
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import trafilatura
import wcxb
from measuring import print_table

from sketerm_async import read_html

FIELDS = {"Title": "title", "Author": "author", "Date": "publish_date"}


def cpu(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def compare(pages):
    seconds, right, given, labelled = Counter(), Counter(), Counter(), Counter()
    for page in pages:
        html, url = page["html"], page["url"] or None
        article, ours = cpu(read_html, html, url=url)
        theirs = cpu(trafilatura.extract, html, url=url, output_format="markdown")[1]
        seconds.update(ours=ours, theirs=theirs)
        own, other = article.metadata, trafilatura.extract_metadata(html, default_url=url)
        found = {
            "`read_html`": (own.title, own.author, (own.published or "")[:10]),
            "trafilatura": (other.title, other.author, other.date),
        }
        labels = [page["title"], page["author"], (page["publish_date"] or "")[:10]]
        labelled.update(field for field, label in zip(FIELDS, labels, strict=True) if label)
        for side, values in found.items():
            for field, value, label in zip(FIELDS, values, labels, strict=True):
                given[side, field] += bool(value)
                right[side, field] += bool(label) and wcxb.words(value or "") == wcxb.words(label)

    def scores(side, field):
        hits = right[side, field]
        return f"{hits / given[side, field]:.2f}, {hits / labelled[field]:.2f}"

    print_table(
        ["Precision, recall", *FIELDS],
        [[side, *(scores(side, field) for field in FIELDS)] for side in found],
    )
    ours, theirs = (1000 * seconds[side] / len(pages) for side in ("ours", "theirs"))
    print(f"\nCPU ms a page: {ours:.1f}, and {theirs:.1f} for trafilatura: {ours / theirs:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="pages.jsonl or pages.jsonl.xz")
    parser.add_argument("--step", type=int, default=1, help="take only every so many pages")
    options = parser.parse_args()
    pages = list(islice(wcxb.load(options.pages), 0, None, options.step))
    # Neither side is charged for its imports.
    read_html(pages[0]["html"])
    trafilatura.extract(pages[0]["html"])
    compare(pages)


if __name__ == "__main__":
    main()
