"""Plays the server's side of recorded runs: `replay.py RUNS.json ARGUMENTS...`.

It takes the run whose flags match its own, and answers each request with the next recorded reply.
"""

import json
import signal
import sys
from pathlib import Path

runs = json.loads(Path(sys.argv[1]).read_text())
run = next(each for each in runs if each["argv"][1:] == sys.argv[2:])
signal.signal(signal.SIGTERM, lambda *_: sys.exit(run["code"]))
print(*run["stderr"], sep="\n", file=sys.stderr)
if run["code"] == 0:
    print(*run["stray"], sep="\n", flush=True)
    replies = iter(run["replies"])
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            print(json.dumps({**next(replies), "id": request["id"]}), flush=True)
sys.exit(run["code"])
