"""How much of the text that was put into real applications a crawl gives back, and what else.

It times nothing. The applications and the known text are those of `tests/field/content`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import anyio
from measuring import print_table

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.field.content.applications import APPLICATIONS
from tests.field.content.judging import score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(APPLICATIONS))
    parser.add_argument("--count", type=int, default=20, help="documents for each application")
    options = parser.parse_args()
    rows = []
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            found = anyio.run(score, APPLICATIONS[name], Path(folder), options.count)
        shares = (f"{found.in_order:.2%}", len(found.lost), f"{found.furniture:.1%}")
        rows.append([name, found.pages, *shares, len(found.changed)])
        details = (found.lost[:8], found.commonest, found.changed[:2])
        print(rows[-1], *details, sep="\n  ", file=sys.stderr)
    header = ["Pages", "Words in order", "Passages and facts lost", "Furniture", "Changed next day"]
    print_table(["Application", *header], rows)


if __name__ == "__main__":
    main()
