"""Runs where onyxweb is installed: what its client makes of our answers, and of its own loads."""

import json
import sys

import onyxweb


def facts(result):
    meta = result.metadata
    return {
        "title": result.title,
        "text": result.text,
        "final_url": result.final_url,
        "status": result.status_code,
        "links": [link.url for link in result.links],
        "scripts": len(result.scripts),
        "console": [(each.type, each.text) for each in result.console_messages],
        "mark": result.headers.get("x-mark"),
        "mime_type": meta.mime_type,
        "redirects": [(hop.url, hop.status) for hop in meta.redirect_chain],
        "anti_bot": bool(result.anti_bot),
        "keys": {
            name: sorted(value) if isinstance(value, dict) else None
            for name, value in result.snapshot().items()
        },
    }


chromium, saved = sys.argv[1], json.loads(sys.argv[2])
with onyxweb.Client(chrome_path=chromium, sandbox=False, concurrency=1) as client:
    for url, path in saved.items():
        print(json.dumps([facts(onyxweb.RenderResult.load(path)), facts(client.fetch(url))]))
