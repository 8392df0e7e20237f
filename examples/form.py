"""Fill in a form.

Find each field by its label, attach a file, accept the page's confirmation and read the reply.
[Locators and actions](../docs/browser/acting.md) has every action.
"""

import asyncio
import tempfile
from email import message_from_bytes, policy
from html import escape
from pathlib import Path

from local_site import Request, serve

from sketerm_async import open_browser

FORM = """<title>Book a berth</title>
<form method="post" action="/book" enctype="multipart/form-data"
      onsubmit="return confirm('The fee is not refunded. Book?')">
  <label>Boat <input name="boat" required></label>
  <label>Arrival <input name="arrival" type="date"></label>
  <label>Pier <select name="pier"><option>North</option><option>South</option></select></label>
  <label><input name="power" type="checkbox" value="yes"> Shore power</label>
  <label>Insurance <input name="insurance" type="file"></label>
  <button>Book</button>
</form>"""


def book(request: Request) -> str:
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    rows = ""
    for part in message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts():
        name = str(part.get_param("name", header="content-disposition"))
        value = part.get_filename() or part.get_content()
        rows += f"<tr><td>{escape(name)}<td>{escape(value)}"
    return f"<main><h1>Booked</h1><table><tr><th>Field<th>Value{rows}</table></main>"


async def main(base: str, certificate: Path) -> None:
    async with open_browser() as browser, browser.open_page(base) as page:
        await page.get_by_label("Boat").fill("Kittiwake")
        await page.get_by_label("Arrival").fill("2030-06-21")
        await page.get_by_label("Pier").select("South")
        await page.get_by_role("checkbox", name="Shore power").check()
        await page.get_by_label("Insurance").upload(certificate)

        # Outside this block the question would be answered with Cancel.
        async with page.expect_dialog(accept=True) as question:
            await page.get_by_role("button", name="Book").click()
        print(f"The page asked: {question.value.message}\n")

        # The click has waited for the page that it led to.
        page.navigation.raise_for_status()
        print((await page.read()).markdown)


if __name__ == "__main__":
    with serve({"/": FORM, "/book": book}) as base, tempfile.TemporaryDirectory() as folder:
        certificate = Path(folder, "certificate.txt")
        certificate.write_text("Insured until 2031.")
        asyncio.run(main(base, certificate))
