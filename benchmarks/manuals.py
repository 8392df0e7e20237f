"""Whether the main content of three real manuals keeps every paragraph, code block and table cell.

ROOT holds `usr/share/doc` of Debian's `python3.11-doc`, `postgresql-doc-15` and `debian-handbook`,
installed or unpacked by `dpkg -x`. The blocks are found by each manual's own markup, with another
parser. A block is kept if its letters and digits are in the text, in order. The status is 1 if any
is lost.
"""

import argparse
import re
import sys
import time
from pathlib import Path

import lxml.html
from measuring import print_table

from sketerm_async import read_html

MANUALS = {
    "python3.11/html": "//div[@role='main']",
    "postgresql-doc-15/html": "/html/body/div[not(starts-with(@class, 'nav'))]",
    "debian-handbook/html/en-US": "/html/body/div[not(@id='banner')]",
}
# A paragraph, code or a cell, if it holds none of those.
BLOCKS = (
    ".//*[self::p or self::pre or self::td or @class='para']"
    "[not(.//p|.//pre|.//td|.//*[@class='para']|ancestor::noscript)]"
)
LEFT_OVERS = re.compile(r"\[¶\]|^\\>>>|^ *```default|\[(?:Prev|Next)\]\(.*\|", re.MULTILINE)


def letters(text):
    return re.sub(r"[\W_]+", "", text)


def check(folder, content):
    pages, blocks, lost, untidy, seconds = sorted(folder.rglob("*.html")), 0, 0, 0, 0
    for path in pages:
        source = path.read_bytes()
        start = time.process_time()
        article = read_html(source, url=f"http://manual.test/{path.relative_to(folder)}")
        seconds += time.process_time() - start
        untidy += bool(LEFT_OVERS.search(article.markdown))
        text = letters(article.text)
        for part in lxml.html.fromstring(source).xpath(content):
            for block in part.xpath(BLOCKS):
                blocks += 1
                if letters(block.text_content()) not in text:
                    lost += 1
                    print(f"lost in {path.name}: {block.text_content()[:80]!r}", file=sys.stderr)
    return len(pages), blocks, lost, untidy, round(1000 * seconds / len(pages), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path("/"))
    docs = parser.parse_args().root / "usr/share/doc"
    if missing := [name for name in MANUALS if not (docs / name).is_dir()]:
        parser.error(f"{docs} has no {missing[0]}")
    rows = [[name, *check(docs / name, content)] for name, content in MANUALS.items()]
    print_table(
        ["Manual", "Pages", "Blocks", "Lost", "Pages with left-overs", "CPU ms a page"], rows
    )
    sys.exit(any(row[3] for row in rows))


if __name__ == "__main__":
    main()
