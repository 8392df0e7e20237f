"""Keep a vector store up to date.

A [refresh](../docs/crawling/refreshing.md) writes the [chunks](../docs/content/chunks.md) that
changed to a file, so the second run embeds only those.

It needs `pip install sqlite-vec apsw`: not every Python's own SQLite can load an extension.
"""

import json
import re
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

import anyio
import apsw
import sqlite_vec
from local_site import Request, Response, serve

from sketerm_async import crawl

SIZE = 256
PAGES = {
    "/": "<h1>Kettle manual</h1><p>See <a href=/use>use</a> and <a href=/care>care</a>.",
    "/use": "<h1>Use</h1><p>Fill it to the mark.<h2 id=tea>Tea</h2><p>Green tea wants 80 °C.",
    "/care": "<h1>Care</h1><p>Wipe it.<h2 id=scale>Scale</h2><p>Descale it every 30 days.",
}


def page(request: Request) -> Response:
    tag = f'"{zlib.crc32(PAGES[request.path].encode())}"'
    if request.headers.get("if-none-match") == tag:
        return Response(status=304)
    return Response(PAGES[request.path], headers={"ETag": tag})


def embed(text: str) -> bytes:
    """A bag of words, so that this runs with no download. Put your model here."""
    vector = [0.0] * SIZE
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % SIZE] += 1
    return sqlite_vec.serialize_float32(vector)


def open_store(path: Path) -> apsw.Connection:
    store = apsw.Connection(str(path))
    store.enable_load_extension(True)
    store.load_extension(sqlite_vec.loadable_path())
    store.execute(
        "CREATE VIRTUAL TABLE IF NOT EXISTS chunks USING vec0(id TEXT PRIMARY KEY, "
        f"embedding FLOAT[{SIZE}] distance_metric=cosine, +url TEXT, +markdown TEXT)"
    )
    return store


def apply(changes: Path, store: apsw.Connection) -> None:
    """To do this twice does no harm."""
    with store:
        for chunk in map(json.loads, changes.read_text("utf-8").splitlines()):
            print(chunk["_action"], chunk["url"])
            store.execute("DELETE FROM chunks WHERE id = ?", [chunk["id"]])
            if chunk["_action"] == "upsert":
                row = chunk["id"], embed(chunk["markdown"]), chunk["url"], chunk["markdown"]
                store.execute("INSERT INTO chunks VALUES (?, ?, ?, ?)", row)


async def refresh(url: str, state: Path, changes: Path) -> None:
    options = {"render": "auto", "chunks": 2000, "refresh": True}
    async with crawl(url, state_path=state, changes=changes, **options) as results:
        async for _ in results:
            pass


def update(url: str, folder: Path) -> str:
    changes = folder / "changes.jsonl"
    with closing(open_store(folder / "store.db")) as store:
        # The last run may have stopped before it applied these, and a refresh replaces them.
        if changes.exists():
            apply(changes, store)
        anyio.run(refresh, url, folder / "crawl.db", changes)
        apply(changes, store)
        changes.unlink()
        nearest = "SELECT markdown FROM chunks WHERE embedding MATCH ? AND k = 1"
        return store.execute(nearest, [embed("descale: how many days?")]).fetchone()[0]


if __name__ == "__main__":
    with serve(dict.fromkeys(PAGES, page)) as base, tempfile.TemporaryDirectory() as name:
        print(repr(update(base, Path(name))))
        PAGES["/care"] = PAGES["/care"].replace("30", "14")
        PAGES["/use"] = PAGES["/use"].partition("<h2")[0]
        print("A week later:")
        print(repr(answer := update(base, Path(name))))
        assert "14 days" in answer
