"""Pages of WCXB, the Web Content eXtraction Benchmark (Murrough Foley, CC BY 4.0), and its score.

The file has one JSON object a line, with `url`, `type`, `html` and the labels `main_content`,
`title`, `author` and `publish_date`.
"""

import json
import lzma
import re
import statistics
from collections import Counter
from urllib.parse import urlsplit
from zlib import crc32

_STYLES_AND_SCRIPTS = re.compile(
    r"""<style\b.*?</style>|<script\b.*?</script>|\sstyle=(?:"[^"]*"|'[^']*')""",
    re.DOTALL | re.IGNORECASE,
)


def load(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def stripped(html):
    """With no styles and no JSON-LD."""
    return _STYLES_AND_SCRIPTS.sub("", html)


def site_of(page):
    return urlsplit(page["url"] or "").netloc.removeprefix("www.") or page["id"]


def fold_of(page, folds):
    """All pages of a site are in one fold."""
    return crc32(site_of(page).encode()) % folds


def words(text):
    return re.findall(r"\w+", text.lower())


def score(found, truth):
    """Precision, recall and F1 over the two multisets of words."""
    found, truth = Counter(words(found)), Counter(words(truth or ""))
    if not found and not truth:
        return 1, 1, 1
    shared = (found & truth).total()
    return (
        shared / (found.total() or 1),
        shared / (truth.total() or 1),
        2 * shared / (found.total() + truth.total()),
    )


def by_type(scores):
    """A row of means for each type of page, and one for all. `scores` has (type, score) pairs."""
    rows = []
    for kind in [*sorted({kind for kind, _ in scores}), "all"]:
        own = [each for of, each in scores if kind in (of, "all")]
        means = map(statistics.fmean, zip(*own, strict=True))
        rows.append([kind, str(len(own)), *(f"{mean:.3f}" for mean in means)])
    return rows
