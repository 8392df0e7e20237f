"""Word-shingle F1 of `page.read()`, `read_html()` and trafilatura, on pages with known text.

FOLDER is a checkout of scrapinghub/article-extraction-benchmark (`ground-truth.json` and
`html/ID.html.gz`), or holds `html/NAME.html` and `txt/NAME.txt`. Pages are served from loopback,
with no scripts and nothing from another host.
"""

import argparse
import asyncio
import gzip
import json
import random
import re
import statistics
import sys
from collections import Counter
from pathlib import Path

import trafilatura
from measuring import print_table

from sketerm_async import NetworkPolicy, open_browser, read_html

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from local_site import Response, serve

SHINGLE = 4
OFFLINE = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-DNS-Prefetch-Control": "off",
}
# No header stops a preconnect.
LINK = re.compile(r"<link\b[^>]*>", re.IGNORECASE)
# Scripts that put no space between words are cut at each character.
WORD = re.compile(r"[\u0e00-\u0e7f\u1000-\u109f\u3040-\u30ff\u4e00-\u9fff]|\w+")


def load(folder):
    """Each page's name, with its HTML and its true text."""
    if (truth := folder / "ground-truth.json").exists():
        return {
            name: (
                gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()).decode(),
                facts["articleBody"],
            )
            for name, facts in json.loads(truth.read_bytes()).items()
        }
    return {
        text.stem: (html.read_text("utf-8"), text.read_text("utf-8"))
        for text in sorted(folder.glob("txt/*.txt"))
        if (html := folder / "html" / f"{text.stem}.html").exists()
    }


def shingles(text):
    words = WORD.findall(text)
    starts = range(max(len(words) - SHINGLE + 1, bool(words)))
    return Counter(tuple(words[at : at + SHINGLE]) for at in starts)


def compare(found, truth):
    """Precision and recall. Finding nothing scores 0 on both."""
    found, truth = shingles(found), shingles(truth)
    shared = (found & truth).total()
    return shared / (found.total() or 1), shared / (truth.total() or 1)


def overall(scores):
    precision, recall = map(statistics.fmean, zip(*scores, strict=True))
    return precision, recall, statistics.harmonic_mean([precision, recall])


def interval(scores):
    """95% of the F1s of sets resampled by page."""
    pick = random.Random(0).choices
    cuts = statistics.quantiles(
        [overall(pick(scores, k=len(scores)))[2] for _ in range(2000)], n=40
    )
    return f"{cuts[0]:.3f} to {cuts[-1]:.3f}"


async def read_all(pages):
    routes = {
        f"/{name}": Response(LINK.sub("", html), headers=OFFLINE)
        for name, (html, _) in pages.items()
    }
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True)
    texts = {}
    with serve(routes) as base:
        async with open_browser() as browser:
            for name in pages:
                async with browser.open_page(f"{base}/{name}", policy=policy) as page:
                    texts[name] = (await page.read()).text
    return texts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", action="store_true", help="list every page's scores")
    parser.add_argument("--save", type=Path, help="a JSON file for the extracted texts")
    options = parser.parse_args()
    if not (pages := load(options.folder)):
        parser.error(f"{options.folder} holds no page with its text")
    texts = {
        "`page.read()`": asyncio.run(read_all(pages)),
        "`read_html()`": {name: read_html(html).text for name, (html, _) in pages.items()},
        "trafilatura, fast": {
            name: trafilatura.extract(html, fast=True, include_comments=False) or ""
            for name, (html, _) in pages.items()
        },
    }
    if options.save:
        options.save.write_text(json.dumps(texts))
    scores = {
        side: [compare(found[name], truth) for name, (_, truth) in pages.items()]
        for side, found in texts.items()
    }
    if options.each:
        rows = zip(pages, *scores.values(), strict=True)
        print_table(
            ["Precision, recall", *scores],
            [[name, *(f"{p:.2f}, {r:.2f}" for p, r in pairs)] for name, *pairs in rows],
        )
    print_table(
        [f"{len(pages)} pages", "Precision", "Recall", "F1", "95% interval"],
        [
            [side, *(f"{value:.3f}" for value in overall(each)), interval(each)]
            for side, each in scores.items()
        ],
    )


if __name__ == "__main__":
    main()
