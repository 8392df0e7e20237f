"""Sums up the results of run.sh: each test that does not pass, the verdicts, and the score.

"wording" is a test that passes but for the text of an error. The score leaves those out.
"""

import json
import sys
from collections import Counter
from pathlib import Path


def main(paths):
    lines = (line for path in paths for line in Path(path).read_text().splitlines())
    rows = {row["test"]: row for row in map(json.loads, lines)}.values()
    for row in rows:
        test = row["test"].removesuffix("[chromium]")
        if row["kind"] == "missing":
            print(f"missing {test}: {row['missing'][0]}")
        elif row["kind"] == "failed":
            print(f"failed  {test}:{row['line']}: {' '.join(row['error'].split())[:240]}")
    kinds = Counter(row["kind"] for row in rows)
    print(dict(kinds))
    print(f"{kinds['passed']} of {len(rows) - kinds['skipped']}")


if __name__ == "__main__":
    main(sys.argv[1:])
