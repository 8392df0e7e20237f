"""Our matcher against Ghostery's, on EasyList and EasyPrivacy as Debian ships them."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

from sketerm_async import ResourceType
from sketerm_async._engine.policy.filter_lists import FilterList
from tests.field.installs import node_modules

LISTS = sorted(Path("/usr/share/mozilla/extensions").glob("*/uBlock0*/assets/*/easylist/*.txt"))
# Ours, by the names that web extensions use.
TYPES = {
    "script": "script",
    "image": "image",
    "stylesheet": "stylesheet",
    "xmlhttprequest": "xhr",
    "sub_frame": "subdocument",
    "media": "media",
    "font": "font",
    "ping": "ping",
    "other": "other",
}
# Ghostery answers these with a stand-in or a changed URL, and we pass them over.
NOT_BLOCKING = re.compile(r"[$,](redirect|redirect-rule|rewrite|removeparam|csp|replace)\b")


def disagreements(requests, folder):
    """With how many the judge blocks. A request is a URL, its document's URL and a type."""
    lines = [line for path in LISTS for line in path.read_text().splitlines()]
    (path := folder / "list.txt").write_text("\n".join(lines))
    given = {
        "list": "\n".join(x for x in lines if not NOT_BLOCKING.search(x)),
        "requests": requests,
    }
    verdicts = json.loads(
        subprocess.run(
            ["node", Path(__file__).with_name("judge.js")],
            input=json.dumps(given).encode(),
            env=os.environ | {"NODE_PATH": str(node_modules("filters"))},
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
    )
    ours = FilterList([path])
    different = [
        (url, source, kind, is_blocked, rule)
        for (url, source, kind), (is_blocked, rule) in zip(requests, verdicts, strict=True)
        if ours.matches(url, source, ResourceType(TYPES[kind])) != is_blocked
    ]
    return different, sum(is_blocked for is_blocked, _ in verdicts)


def request_near(rule, rng):
    """One that the rule may match, or that misses it by a little."""
    pattern, _, options = rule.removeprefix("@@").partition("$")
    text = pattern.strip("|").replace("*", rng.choice(["", "x", "a/b"])).replace("^", "/")
    if pattern.startswith("||"):
        url = f"https://{rng.choice(['', '', 'www.', 'x'])}{text}"
    else:
        url = text if pattern.startswith("|") else f"https://cdn.example.org/a{text}"
    url += rng.choice(["", "", "1.js", "?a=1"])
    named = re.findall(r"[\w.-]+\.[a-z]+", options.partition("domain=")[2])
    host = re.match(r"https?://([\w.-]+\.[a-z]+)(/|$)", url)
    sources = [*named[:3], "news.example.com", host and host[1]]
    return host and (url, f"https://{rng.choice(sources)}/", rng.choice(list(TYPES)))


def test_it_agrees_with_ghostery(tmp_path):
    assert len(LISTS) == 2, "install webext-ublock-origin-firefox, which has the lists"
    rng = random.Random(34)
    lines = [line for path in LISTS for line in path.read_text().splitlines()]
    rules = [line for line in lines if line[:1] not in "![" and "#" not in line and line.isascii()]
    # Most are bare hosts, which tell the least.
    telling = [rule for rule in rules if not re.fullmatch(r"\|\|[\w.-]+\^(\$third-party)?", rule)]
    chosen = [*rng.sample(rules, 3000), *rng.choices(telling, k=17_000)]
    requests = [request for rule in chosen if (request := request_near(rule, rng))]
    different, blocked = disagreements(requests, tmp_path)
    assert len(requests) > 15_000
    assert 0.3 < blocked / len(requests) < 0.7
    assert not different, "\n".join(map(str, [len(different), *different[:40]]))
