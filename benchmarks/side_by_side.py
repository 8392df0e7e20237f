"""Everyday calls, against three peers on one Chromium. Every result is checked."""

import argparse
import functools
import json
import statistics
import time

from measuring import (
    alternate,
    chromium,
    median_ms,
    megabytes,
    ms_per_page,
    options_unless_a_side,
    print_table,
    spread,
)
from pages import site
from sides import SIDES

OURS, PEERS = "sketerm-async", ("Playwright", "Rustwright")
AT_ONCE = 8
OBJECTS = "Array.from({length: 20000}, (_, id) => ({id, name: 'item ' + id, ok: true}))"

MEASURES = {
    "start": "Import, launch, first page loaded",
    "evaluate": '`evaluate("1+1")`',
    "click": "Click by role and name",
    "objects": "Evaluate 20,000 small objects",
    "first_snapshot": "First snapshot after a load: 2,000 links with notes",
    "snapshot": "A later snapshot: 2,000 links",
    "screenshot": "Screenshot",
    "new_tab": "Page to HTML, 8 at once, new tabs",
    "reused": "The same in reused tabs",
    "pool": "The same through `pool.fetch`",
    "first_memory": "Memory outside Chromium, after the first page (MB)",
    "memory": "The same after all this work (MB)",
}


def check_page(html, number):
    assert f"rendered /written/{number}." in html, number
    assert html.count("<p ") == 60


async def calls(side, page, base):
    async def evaluate():
        assert await side.evaluate(page, "1+1") == 2

    async def objects():
        values = await side.evaluate(page, OBJECTS)
        assert (len(values), values[-1]) == (20000, {"id": 19999, "name": "item 19999", "ok": True})

    async def snapshot():
        assert "Item 1999" in await side.snapshot(page)

    async def first_snapshot():
        times = []
        for number in range(5):
            await side.goto(page, f"{base}/notes/{number}")
            times.append(await median_ms(snapshot, 1, 0))
        return statistics.median(times)

    async def screenshot():
        assert (await side.screenshot(page))[16:24] == bytes.fromhex("0000050000000320")

    yield "evaluate", functools.partial(median_ms, evaluate, 1000, 100)
    if side.click:
        click = functools.partial(side.click, page, "button", "Add one")
        yield "click", functools.partial(median_ms, click, 40, 3)
    yield "objects", functools.partial(median_ms, objects, 3)
    if side.snapshot:
        yield "first_snapshot", first_snapshot
    await side.goto(page, f"{base}/links/1")
    if side.snapshot:
        yield "snapshot", functools.partial(median_ms, snapshot, 5)
    await side.goto(page, f"{base}/news/1")
    if side.screenshot:
        yield "screenshot", functools.partial(median_ms, screenshot, 15)


async def loads(side, base):
    async def new_tab(number):
        page = await side.open(f"{base}/written/{number}")
        check_page(await side.html(page), number)
        await side.close(page)

    async def reuse(page, number):
        await side.goto(page, f"{base}/written/{number}")
        check_page(await side.html(page), number)

    async def reused():
        pages = [await side.open(f"{base}/written/0") for _ in range(AT_ONCE)]
        visits = [functools.partial(reuse, page) for page in pages]
        await ms_per_page(visits, 16, first=1000)
        result = await ms_per_page(visits, 160, first=2000)
        for page in pages:
            await side.close(page)
        return result

    yield "new_tab", functools.partial(ms_per_page, [new_tab] * AT_ONCE, 64)
    yield "reused", reused


async def through_the_pool(executable, base):
    from sketerm_async import open_pool

    async def fetch(number):
        check_page((await pool.fetch(f"{base}/written/{number}", markdown=False)).html, number)

    async with open_pool(concurrency=AT_ONCE, executable=executable) as pool:
        await ms_per_page([fetch] * AT_ONCE, 24, first=1000)
        return await ms_per_page([fetch] * AT_ONCE, 160, first=2000)


async def run_side(name, base, executable, flags, wanted):
    side, results = SIDES[name](executable, flags), {}
    began = time.perf_counter()
    async with side.launch():
        page = await side.open(f"{base}/form/1")
        results["start"] = 1000 * (time.perf_counter() - began)
        assert await side.evaluate(page, "document.title") == "form 1"
        results["first_memory"] = megabytes()[0]
        for measures in (calls(side, page, base), loads(side, base)):
            async for measure, run in measures:
                if measure in wanted:
                    results[measure] = await run()
                    if measure == "click":
                        assert await side.evaluate(page, "count.value") == "43"
        results["memory"] = megabytes()[0]
    if name == OURS and "pool" in wanted:
        results["pool"] = await through_the_pool(executable, base)
    return {measure: value for measure, value in results.items() if measure in wanted}


def report(results, sides):
    rows, ratios = [], {}
    for measure, label in MEASURES.items():
        if runs := results.get(measure):
            theirs = results["reused" if measure == "pool" else measure]
            shares = [statistics.median(runs[OURS]) / statistics.median(theirs[p]) for p in PEERS]
            ratios[label] = shares
            cells = [*(spread(runs[side]) for side in sides), *(f"{s:.2f}" for s in shares)]
            rows.append([label, *cells])
    print_table(["Work, in ms", *sides, *(f"Ours of {peer}" for peer in PEERS)], rows)
    return ratios


def draw(ratios, path):
    import matplotlib.pyplot as plt

    labels = [label.replace("`", "").replace(" (MB)", "") for label in ratios]
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", sharey=True)
    for axes, peer, shares in zip(panels, PEERS, zip(*ratios.values(), strict=True), strict=True):
        axes.barh(labels, 1, color="#dddddd")
        axes.bar_label(axes.barh(labels, shares, color="#2a6f97"), fmt="%.2f", padding=3)
        axes.set_title(f"{OURS} as a share of {peer}")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel("Time or memory; shorter is better")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--quick", action="store_true", help="only ours, Playwright and Rustwright")
    parser.add_argument("--chart", help="where to save a chart")
    options = options_unless_a_side(parser, run_side)
    sides = [OURS, *PEERS] if options.quick else list(SIDES)
    wanted = [*options.measures, *["reused"] * ("pool" in options.measures)]
    with site() as base:
        results = alternate(
            __file__, sides, options.rounds, json.dumps([base, *chromium(), wanted])
        )
    ratios = report(results, sides)
    if options.chart:
        draw(ratios, options.chart)


if __name__ == "__main__":
    main()
