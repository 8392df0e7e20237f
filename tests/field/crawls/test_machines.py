"""A crawl on several machines, of which one is cut off and one is killed."""

import itertools
import json
import os
import subprocess
import sys
from collections import Counter

from tests.field.crawls.machines import DELAY, PAGES


def test_each_page_comes_once_and_politeness_holds(tmp_path):
    # With its own process ids too, everything in it ends with it.
    unshare = ["unshare", "--net", "--pid", "--kill-child", "--mount-proc"]
    unshare += ["--map-root-user"] if os.geteuid() else []
    command = [*unshare, sys.executable, "-m", "tests.field.crawls.machines", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=170)
    assert done.returncode == 0, done.stderr[-4000:]
    told = json.loads(done.stdout)
    assert told["left"] == []
    assert len(dict(told["results"])) == len(told["results"]) == 2 * PAGES
    assert [each for each in told["results"] if each[1]] == []
    pages = [each for each in told["requests"] if each[1] != "/robots.txt"]
    assert len({each[2] for each in pages}) == 3
    asked = Counter((host, path) for host, path, *_ in pages)
    assert 2 <= asked.total() - len(asked) <= 8
    spans = {name: sorted(e[3:] for e in pages if e[0] == name) for name in ("slow", "quick")}
    gaps = [late[0] - early[1] for early, late in itertools.pairwise(spans["slow"])]
    # The request of the worker that is killed ends then, though the server goes on with it.
    assert sorted(gaps)[1] >= DELAY
    assert min(gaps) > 0
    assert max(sum(a <= start < b for a, b in spans["quick"]) for start, _ in spans["quick"]) <= 2
