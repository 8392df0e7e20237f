"""How time and memory grow: with pages at once, and with inputs ten times the usual size.

With `--reader` it only measures the reader, which needs no browser.
"""

import asyncio
import functools
import sys
import time

import psutil
from measuring import median_ms, megabytes, ms_per_page, print_table, spread
from pages import site
from shapes import SHAPES

from sketerm_async import InvalidArgsError, open_browser, open_pool


async def at_once(base, count):
    async def fetch(number):
        result = await pool.fetch(f"{base}/app/{number}", markdown=False)
        assert f"rendered /app/{number}." in result.html

    async with open_pool(concurrency=count) as pool:
        await ms_per_page([fetch] * count, 2 * count + 8, first=1000)
        times = [await ms_per_page([fetch] * count, 192) for _ in range(3)]
        return [count, spread(times), *(f"{size:,.0f}" for size in megabytes())]


async def objects(page, scale):
    code = "n => Array.from({length: n}, (_, id) => ({id, name: 'item ' + id, ok: true}))"
    assert len(await page.evaluate(code, 20000 * scale)) == 20000 * scale


async def text(page, scale):
    assert len(await page.evaluate("n => 'word '.repeat(n)", 400_000 * scale)) == 2_000_000 * scale


async def snapshot(page, scale):
    assert f"Item {2000 * scale - 1}" in (await page.snapshot()).text


async def read(page, scale):
    assert "This story ends" in (await page.read()).markdown


async def load(page, scale):
    await page.reload()
    assert (await page.html()).count("<li>") == 50 * scale


WORK = {
    "Evaluate 20,000 objects": ("form", objects),
    "Evaluate a 2 MB string": ("form", text),
    "Snapshot of 2,000 links": ("links", snapshot),
    "Read a news page": ("news", read),
    "Load a script-rendered page to HTML": ("app", load),
}


def peak_megabytes(pid):
    """The most that the engine and its readers have held, by the kernel's own record."""
    total = 0
    for process in [psutil.Process(pid), *psutil.Process(pid).children()]:
        if "chrom" not in process.name():
            with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
                total += next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    return total / 1024


async def scaled(base, label):
    kind, work = WORK[label]
    times, peaks = [], []
    async with open_browser() as browser:
        for scale in (1, 10):
            async with browser.open_page(f"{base}/{kind}/1/{scale}") as page:
                times.append(await median_ms(functools.partial(work, page, scale), 11))
            peaks.append(peak_megabytes(browser.pid))
    figures = [*(f"{each:,.1f}" for each in times), f"{times[1] / times[0]:.1f}"]
    return [label, *figures, *(f"{peak:.0f}" for peak in peaks)]


def read_shape(label):
    page, work = SHAPES[label]

    def cpu_ms(html):
        start, outcome = time.process_time(), "read"
        try:
            work(html)
        except InvalidArgsError:
            outcome = "refused"
        return 1000 * (time.process_time() - start), outcome

    # The pages differ, since what is worked out from a style sheet is cached.
    (small, _), (large, outcome) = (
        min(cpu_ms(page(count + run)) for run in range(2)) for count in (500, 5000)
    )
    return [label, f"{small:,.1f}", f"{large:,.1f}", f"{large / small:.1f}", outcome]


async def main(base):
    header = ["Pages at once", "ms a page", "MB outside Chromium", "MB in Chromium"]
    print_table(header, [await at_once(base, count) for count in (1, 8, 64)])
    print()
    header = ["Work", "Usual (ms)", "Ten times (ms)", "Factor", "Engine's peak MB", "At ten times"]
    print_table(header, [await scaled(base, label) for label in WORK])


if __name__ == "__main__":
    if "--reader" not in sys.argv:
        with site() as url:
            asyncio.run(main(url))
        print()
    columns = ["Stored HTML", "500 (CPU ms)", "5,000 (CPU ms)", "Factor", "5,000 are"]
    print_table(columns, [read_shape(label) for label in SHAPES])
