"""Tasks of typing, choosing, copying and reading."""

import calendar
import datetime
import re

from .player import solves


@solves("enter-text", "enter-text-dynamic")
async def text(p):
    await p.answer(p.quoted[0])


@solves("enter-password", "login-user")
async def credentials(p):
    texts = (p.quoted[0], p.quoted[-1])
    pairs = zip(p.tree.all("textbox"), texts, strict=True)
    await p.tools.fill_form([{"ref": field.ref, "value": text} for field, text in pairs])
    await p.click(p.tree.one("button"))


@solves("enter-date")
async def date(p):
    month, day, year = p.said(r"(\d+)/(\d+)/(\d+)")
    await p.answer(f"{year}-{month}-{day}")


@solves("enter-time")
async def time(p):
    await p.answer(f"{datetime.datetime.strptime(p.said('Enter (.*M)'), '%I:%M %p'):%H:%M}")


async def pick_date(p):
    month, day = map(int, p.said(r"(\d+)/(\d+)/"))
    await p.click(p.tree.one("textbox", state="readonly"))
    while not any(line.name.startswith(calendar.month_name[month]) for line in await p.look()):
        await p.tools.click(name="Prev")
    await p.click(p.tree.one("link", str(day)))


@solves("choose-date")
async def calendar_date(p):
    await pick_date(p)
    await p.submit()


@solves("choose-list", "click-scroll-list")
async def options(p):
    await p.tools.select(p.said("Select (.*) from").split(", "), p.tree[0].ref)
    await p.submit()


@solves("use-autocomplete")
async def autocomplete(p):
    answer = await p.tools.type(p.quoted[0], p.tree.one("textbox").ref)
    ending = "".join(p.quoted[1:])
    await p.tools.click(
        int(re.search(rf'\[(\d+)\] \w+ "{p.quoted[0]}[^"]*(?<={ending})"', answer)[1])
    )
    await p.submit()


@solves("use-spinner")
async def spinner(p):
    await p.tools.fill(p.said(r"Select (-?\d+)"), p.tree.one("spinbutton").ref)
    await p.submit()


@solves("copy-paste")
async def copy(p):
    target, source = sorted(p.tree.all("textbox"), key=lambda field: field.value)
    await p.tools.press("Control+a Control+c", source.ref)
    await p.tools.press("Control+v", target.ref)
    await p.submit()


@solves("scroll-text")
async def last_word(p):
    words = re.findall(r"\w+", await p.text_of(p.tree.one("textbox")))
    await p.answer(words[0 if "first" in p.goal else -1])


@solves("read-table")
async def table(p):
    await p.answer(p.tree.after(p.tree.one("cell", p.said("value of (.*) into")))[0].name)


@solves("simple-arithmetic")
async def arithmetic(p):
    a, sign, b = p.tree[0].name.split()[:3]
    await p.answer({"+": int(a) + int(b), "-": int(a) - int(b), "x": int(a) * int(b)}[sign])


@solves("guess-number")
async def guess(p):
    low, high = 0, 9
    while not p.tree.all(name="START"):
        number = (low + high) // 2
        await p.tools.fill(str(number), p.tree.one("spinbutton").ref)
        await p.submit()
        is_higher = any("higher" in line.name for line in await p.look())
        low, high = (number + 1, high) if is_higher else (low, number - 1)


@solves("multi-layouts")
async def layouts(p):
    genre, director, year = p.said(r"for (.*) movies directed by (.*) from year (\d+)")
    values = {"genre": genre, "director": director, "year": year, "date": year}
    labels = [
        found[0] for line in p.tree if (found := re.search("|".join(values), line.name.lower()))
    ]
    pairs = zip(p.tree.all("textbox"), labels, strict=True)
    await p.tools.fill_form([{"ref": field.ref, "value": values[label]} for field, label in pairs])
    await p.click((p.tree.all("button") or p.tree.all(state="clickable"))[-1])


@solves("terminal")
async def terminal(p):
    await p.tools.type("ls", p.tree.one("textbox").ref, submit=True)
    files = (await p.look()).after(p.tree.one(name="user$ ls"))[0].name.split()
    suffix = re.search(r"extension (\.\S+)", p.goal)
    file = next(name for name in files if (name.endswith(suffix[1]) if suffix else "." not in name))
    await p.tools.type(f"rm {file}", submit=True)


@solves("text-editor")
async def editor(p):
    field, style = p.tree.one("textbox"), p.said(r"(?:style|color) (\w+)")
    keys = ["Control+a"]
    if "everything" not in p.goal:
        word = p.said(", give the text (.*) the (?:style|color)")
        keys = ["Control+Home", *["ArrowRight"] * field.value.index(word)]
        keys += ["Shift+ArrowRight"] * len(word)
    await p.tools.press(" ".join(keys), field.ref)
    if "the color" in p.goal:
        await p.click(p.tree.one(hint="picker"))
        await p.click((await p.look()).one(hint=f", {style}"))
    else:
        await p.click(p.tree.one("button", hint=style[:4]))
    await p.submit()
