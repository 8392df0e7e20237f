"""Write `trace.png`: `python docs/_tools/trace_picture.py NODE_MODULES`, with todomvc in there."""

import sys
import tempfile
from pathlib import Path

import anyio

from sketerm_async import open_browser


async def main(trace):
    await todomvc_test.main(Path(sys.argv[1]), trace)
    async with open_browser() as browser:
        page = await browser.new_page(trace.as_uri(), viewport=(1100, 560))
        await page.get_by_role("link", name="press").click()
        await page.screenshot(Path(__file__).with_name("trace.png"))


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
    import todomvc_test

    with tempfile.TemporaryDirectory() as folder:
        anyio.run(main, Path(folder, "todomvc.html"))
