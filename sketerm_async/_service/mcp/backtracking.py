"""A program that searches texts with Python's own regexes, which only its end can stop."""

import faulthandler
import itertools
import json
import re
import sys


def main() -> None:
    query, case_sensitive, texts, limit, seconds = json.load(sys.stdin.buffer)
    # In case the server dies before it can end us.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        pattern = re.compile(query, 0 if case_sensitive else re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        json.dump(str(error), sys.stdout)
        return
    found = [
        [
            (match.start(), match[1] if pattern.groups and match[1] is not None else match[0])
            for match in itertools.islice(pattern.finditer(text), limit)
        ]
        for text in texts
    ]
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
