"""Whether a load with no browser gives what Chromium gives. It times nothing.

Pages of eleven manuals and four apps are crawled with `render="auto"` and with `"always"`, and
their title, Markdown, links and records compared. Generated responses, cookies and style sheets
are loaded both ways too. The status is 1 if any page differs.
"""

import argparse
import asyncio
import difflib
import sys
import tempfile
from pathlib import Path

from measuring import print_table

sys.path.insert(0, str(Path(__file__).parents[1]))

from sketerm_async import open_pool
from tests.engine.direct import odd_responses, odd_styles
from tests.field.loading.both_ways import APPS, MANUALS, SCHEMA, compare, pages_of
from tests.loopback import Site


def show(url, part, shown, auto):
    lines = [
        each.splitlines() if isinstance(each, str) else [*map(str, each or ())]
        for each in (shown, auto)
    ]
    changes = list(difflib.unified_diff(*lines, lineterm="", n=0))[3:9]
    print(f"{url}: {part}", *(f"  {line[:200]}" for line in changes), sep="\n", file=sys.stderr)


async def judge_sites(names, count, schema):
    rows = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            async with pages_of(name, Path(folder), count // 3 if name in APPS else count) as urls:
                found = await compare(name, urls, schema)
        for difference in found.different[:5]:
            show(*difference)
        rows.append([name, found.pages, found.rendered, found.unsteady, len(found.different)])
        print(*rows[-1], file=sys.stderr)
    rows.append(["All", *(sum(row[column] for row in rows) for column in range(1, 5))])
    print_table(["Site", "Pages", "Rendered", "Unsteady in the browser", "Different"], rows)
    return rows[-1][-1]


async def judge_generated(count):
    with odd_responses.raw_server() as server, Site() as site:
        async with open_pool() as pool, open_pool(render="never") as direct:

            async def style_difference(seed):
                source = odd_styles.page(seed)
                url = site.add("/", source)
                ours = odd_styles.unless_in_doubt(source, url)
                return ours and ours != (await pool.fetch(url, whole_page=True)).markdown and seed

            async def response_difference(seed):
                """With no browser an encoding that is not declared is a guess, so auto renders."""
                if await odd_responses.response_difference(pool, server, seed):
                    guesses.append(seed)
                    return await odd_responses.response_difference(pool, server, seed, "auto")
                return None

            guesses = []
            checks = {
                "Responses": response_difference,
                "Sets of 12 cookies": lambda seed: odd_responses.cookie_difference(
                    (pool, direct), server, seed
                ),
                "Style sheets": style_difference,
            }
            rows = []
            for name, check in checks.items():
                # Each set of cookies takes an identity of its own.
                cases = count // 5 if "cookies" in name else count
                found = [each for seed in range(1, cases + 1) if (each := await check(seed))]
                print(*(str(each)[:600] for each in found[:5]), sep="\n", file=sys.stderr)
                rows.append([name, cases, len(found)])
    print_table(["Generated", "Cases", "Different"], rows)
    print(f"Responses that differ with render=never: {len(guesses)}")
    return sum(row[2] for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="*", choices=[*MANUALS, *APPS], default=[*MANUALS, *APPS])
    parser.add_argument(
        "--pages", type=int, default=280, help="of each manual, and a third as many of an app"
    )
    parser.add_argument("--generated", type=int, default=500, help="cases of each kind")
    parser.add_argument("--no-records", action="store_true")
    given = parser.parse_args()
    schema = None if given.no_records else SCHEMA
    wrong = asyncio.run(judge_sites(given.sites, given.pages, schema)) if given.sites else 0
    wrong += asyncio.run(judge_generated(given.generated)) if given.generated else 0
    sys.exit(bool(wrong))
