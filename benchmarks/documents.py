"""Documents beside markitdown: the share of numbers that survive, and the time a page.

FOLDER has the files, in any subfolders. `shown_documents.py` says what they are compared with. A
file `NAME.md` beside one, as the tests of docling and markitdown have, is compared with too. Both
sides run in this process, and a page of an office file is a page of LibreOffice's, or a sheet's 50
rows.
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

from markitdown import MarkItDown
from measuring import print_table
from shown_documents import SHEETS, SUFFIXES, lost, numbers_shown, numbers_written, shown

from sketerm_async._reader.documents.kinds import BY_SUFFIX
from sketerm_async._reader.documents.reading import run
from sketerm_async._reader.jobs import DocumentJob


def ours(path):
    return run(DocumentJob(BY_SUFFIX[path.suffix], path.read_bytes(), None, "")).article.markdown


def attempt(read, path):
    start = time.process_time()
    try:
        markdown = read(path)
    except Exception:
        markdown = None
    return markdown, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--step", type=int, default=1, help="take only every so many files")
    parser.add_argument("--cache", type=Path, help="for what the other programs show")
    options = parser.parse_args()
    cache = options.cache or options.folder / ".shown"
    cache.mkdir(exist_ok=True)
    peer = MarkItDown()
    sides = {"Ours": ours, "markitdown": lambda path: peer.convert_local(path).markdown}
    paths = [path for path in sorted(options.folder.rglob("*")) if path.suffix in SUFFIXES]
    totals = defaultdict(Counter)
    for path in paths[:: options.step]:
        if not (text := shown(path, cache)).strip():
            continue
        kind = "PDF" if path.suffix == ".pdf" else "Sheets" if path.suffix in SHEETS else "Others"
        references = dict.fromkeys((kind, "All"), numbers_shown(text))
        for expected in (Path(f"{path}.md"), path.with_suffix(".md")):
            if expected.exists():
                references["Expected output"] = numbers_written(expected.read_text())
        pages = text.count("\f") or 1 + text.count("\n") // 50
        results = {side: attempt(read, path) for side, read in sides.items()}
        is_timed = all(markdown is not None for markdown, _ in results.values())
        for side, (markdown, seconds) in results.items():
            found = numbers_written(markdown or "")
            for name, reference in references.items():
                total = totals[name, side]
                total.update(files=1, numbers=reference.every.total())
                missing, misplaced = (each.total() for each in lost(reference, found))
                total.update(missing=missing, misplaced=misplaced)
                total.update(pages=pages * is_timed, seconds=seconds * is_timed)
    print_table(
        ["Files", "Reader", "Count", "Numbers", "Unchanged", "And in their cell", "CPU ms a page"],
        [
            [
                *key,
                total["files"],
                f"{total['numbers']:,}",
                f"{1 - total['missing'] / (total['numbers'] or 1):.2%}",
                f"{1 - (total['missing'] + total['misplaced']) / (total['numbers'] or 1):.2%}",
                f"{1000 * total['seconds'] / (total['pages'] or 1):.1f}",
            ]
            for key, total in sorted(totals.items())
        ],
    )


if __name__ == "__main__":
    main()
