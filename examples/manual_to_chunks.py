"""A manual as chunks for an index. The second run is sent only the page that changed."""

import json
import tempfile
import zlib
from pathlib import Path

import anyio
from local_site import Request, Response, serve

from sketerm_async import crawl

PAGES = {
    "/": "<h1>Kettle manual</h1><p>See <a href=/use>use</a> and <a href=/care>care</a>.",
    "/use": "<h1>Use</h1><p>Fill it to the mark.<h2 id=tea>Tea</h2><p>Green tea wants 80 °C.",
    "/care": "<h1>Care</h1><h2 id=scale>Scale</h2><p>Descale it every 30 days.",
}


def page(request: Request) -> Response:
    tag = f'"{zlib.crc32(PAGES[request.path].encode())}"'
    if request.headers.get("if-none-match") == tag:
        return Response(status=304)
    return Response(PAGES[request.path], headers={"ETag": tag})


async def update(url: str, folder: Path) -> None:
    async with crawl(
        url,
        render="auto",
        chunks=2000,
        refresh=True,
        state_path=folder / "manual.db",
        output=folder / "chunks.jsonl",
    ) as results:
        async for result in results:
            print(f"{result.change}: {result.url}, {len(result.records)} chunks")


if __name__ == "__main__":
    with serve(dict.fromkeys(PAGES, page)) as base, tempfile.TemporaryDirectory() as name:
        anyio.run(update, base, Path(name))
        PAGES["/care"] = PAGES["/care"].replace("30", "14")
        print("A week later:")
        anyio.run(update, base, Path(name))
        for line in Path(name, "chunks.jsonl").read_text().splitlines():
            chunk = json.loads(line)
            print(chunk["_change"], chunk["url"], repr(chunk["markdown"]))
