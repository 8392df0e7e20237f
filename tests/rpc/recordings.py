"""The transcripts of a real Sketerm without a browser, split into runs."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "wire" / "data" / "recordings"


def runs(name):
    """Each run's events. The last one is its exit."""
    events = []
    for line in (FOLDER / f"{name}.jsonl").read_text().splitlines():
        events.append(json.loads(line))
        if events[-1]["dir"] == "exit":
            yield events
            events = []


def lines(run, direction):
    return [event["line"] for event in run if event["dir"] == direction and "line" in event]
