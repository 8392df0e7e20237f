"""The fetch service, held to onyxweb's own client."""

import json
from pathlib import Path

import anyio

from sketerm_async._engine.chromium.discovery import find_chromium
from tests.cli.running import on_asyncio
from tests.field.installs import python_bin
from tests.service.support import http_server

SCRIPTED = """<title>Größe 漢字</title><h1>Stock</h1><a href=/next>Next</a><a href=b?x=1>B</a>
<script>console.error('low'); document.body.append('Written later')</script>"""


@on_asyncio
async def test_its_client_reads_our_answer_as_it_reads_its_own_load(site, tmp_path):
    urls = [
        site.add("/scripted", SCRIPTED, headers={"X-Mark": "seen"}),
        site.redirect("/hop", site.redirect("/hop2", site.add("/end", "<title>End</title>"))),
        site.add("/absent", "<title>Not here</title><p>Gone", status=404),
        site.add("/data", '{"a": 1}', content_type="application/json"),
    ]
    saved = {url: str(tmp_path / f"{number}.json") for number, url in enumerate(urls)}
    async with http_server(site) as server:
        for url, path in saved.items():
            await anyio.Path(path).write_bytes((await server.post("/fetch", url=url)).content)
        lines = await server.batch(urls[:1])
    theirs = [python_bin("service") / "python", Path(__file__).with_name("theirs.py")]
    chromium = find_chromium("shell", None)
    done = await anyio.run_process([*theirs, chromium, json.dumps(saved)], check=False)
    assert done.returncode == 0, done.stderr.decode()
    pairs = [json.loads(line) for line in done.stdout.splitlines()]
    assert [ours for ours, _ in pairs] == [own for _, own in pairs]
    assert [ours["status"] for ours, _ in pairs] == [200, 200, 404, 200]
    assert lines[0]["snapshot"].keys() == pairs[0][1]["keys"].keys()
