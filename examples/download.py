"""Download files.

Save a file that a click makes, and then a batch of files that need the page's cookie. One that
fails does not stop the others. See [files](../docs/browser/files.md).
"""

import asyncio
import tempfile
from pathlib import Path

from local_site import Request, Response, serve

from sketerm_async import open_browser

INDEX = Response(
    """<title>Tide tables</title><h1>Tide tables</h1>
    <a href="/tides?month=may">May</a> <a href="/tides?month=june">June</a>
    <a href="/withdrawn">July</a> <button id="csv">Export the summary</button>
    <script>csv.onclick = () => Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(new Blob(["month,highest\\nmay,4.1\\njune,4.4\\n"])),
      download: "summary.csv",
    }).click()</script>""",
    headers={"Set-Cookie": "member=yes; HttpOnly"},
)


def tides(request: Request) -> Response:
    if request.cookies.get("member") != "yes":
        return Response("Members only", status=403)
    name = "may" if request.query["month"] == "may" else "june"
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response("day,high\n1,06:12\n2,06:58\n", content_type="text/csv", headers=disposition)


async def main(base: str, folder: Path) -> None:
    async with open_browser() as browser, browser.open_page(base) as page:
        async with page.expect_download() as pending:
            await page.get_by_role("button", name="Export").click()
        # Until it is saved, the file lasts only as long as the browser.
        saved = await pending.value.save(folder / pending.value.name)
        print(f"{saved.path.name}: {saved.size} bytes, SHA-256 {saved.sha256[:12]}")

        urls = [link.url for link in await page.links()]
        for file in await page.download_all(urls, folder):
            print(f"{file.name}: {file.size} bytes" if file.ok else f"{file.url}: {file.reason}")


if __name__ == "__main__":
    with serve({"/": INDEX, "/tides": tides}) as base, tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(base, Path(folder)))
