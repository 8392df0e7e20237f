"""What `wait_until="settled"` costs a fetch to Markdown, beside `"load"`.

The two alternate fetch by fetch, in one tab.
"""

import asyncio
import statistics

from measuring import print_table
from rendering import serve, site_named

from sketerm_async import open_pool

PROSE = "<p>This kettle holds two litres, and switches itself off once the water boils.</p>" * 30
# Each with the number of fetches to time.
PAGES = {
    "No script": (PROSE, 150),
    "Drawn by an inline script": (
        f"<body><script>document.body.innerHTML = '{PROSE}'</script>",
        150,
    ),
    "With a linked script": (f"{PROSE}<script src=/app.js></script>", 100),
    "Polls without a pause": (f"{PROSE}<script>setInterval(fetch, 50, '/app.js')</script>", 2),
    "Its text never rests": (
        f"{PROSE}<p id=n>0</p><script>setInterval(() => n.innerText++)</script>",
        2,
    ),
    "Stays empty, with a timer": ("<div id=app></div><script>setTimeout(() => {})</script>", 2),
}


async def row(pool, name, urls):
    times = {"load": [], "settled": []}
    await pool.fetch(urls[0])
    for number, url in enumerate(urls):
        for stage in list(times)[:: -1 if number % 2 else 1]:
            result = await pool.fetch(url, wait_until=stage)
            result.raise_for_status()
            times[stage].append(1000 * result.elapsed)
    load, settled = map(statistics.median, times.values())
    return [name, f"{load:,.1f}", f"{settled:,.1f}", f"{settled / load:.2f}"]


async def main():
    files, manual = site_named("python", 25)
    files |= {f"/{n}.html": body.encode() for n, (body, _) in enumerate(PAGES.values())}
    origin = serve(files | {"/app.js": b"document.title = 'Kettles'"})
    async with open_pool(concurrency=1) as pool:
        rows = [await row(pool, "The Python manual", [origin + path for path in manual])]
        for number, (name, (_, count)) in enumerate(PAGES.items()):
            rows.append(await row(pool, name, [f"{origin}/{number}.html"] * count))
    print_table(["Page", "load (ms)", "settled (ms)", "Ratio"], rows)


if __name__ == "__main__":
    asyncio.run(main())
