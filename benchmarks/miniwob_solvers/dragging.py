"""Tasks of drags, drawing, and clicks at a point."""

import math
import re

from .player import solves

WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


@solves("drag-items")
async def reorder(p):
    items = p.tree.all("listitem")
    item = items.one(name=p.said(r"Drag (\w+)"))
    at = items.index(item)
    places = {"up": at - 1, "down": at + 1, "top": 0, "bottom": -1}
    where = p.said(r" (up|down|top|bottom|\d)")
    await p.tools.drag(item.ref, items[places[where] if where in places else int(where) - 1].ref)


@solves("drag-items-grid")
async def rearrange(p):
    items = p.tree.all("listitem")
    name, where = p.said(r"Drag (\w+) (.*)\.")
    item = items.one(name=name)
    if where.endswith("by one"):
        right, down = WAYS[where.split()[0]]
        place = items.index(item) + right + 3 * down
    else:
        place = 4 + 3 * (("bottom" in where) - ("top" in where))
        place += ("right" in where) - ("left" in where)
    await p.tools.drag(item.ref, items[place].ref)


@solves("drag-sort-numbers")
async def sort(p):
    for place, name in enumerate(sorted((each.name for each in p.tree.all("listitem")), key=int)):
        items = (await p.look()).all("listitem")
        if items[place].name != name:
            await p.tools.drag(items.all(name=name)[-1].ref, items[place].ref)
    await p.submit()


@solves("drag-box")
async def box(p):
    await p.tools.drag(p.tree.one(name="s").ref, p.tree.one(name="L").ref)
    await p.submit()


@solves("drag-circle")
async def circle(p):
    shape = p.tree.one("shape")
    (x, y), (right, down) = shape.at, WAYS[p.said(r"circle (\w+)")]
    await p.tools.drag(shape.ref, path=[[x + 20 * right, y + 20 * down]])
    await p.submit()


@solves("drag-shapes")
async def shapes(p):
    tag = {"circles": "circle", "rectangles": "rect", "triangles": "polygon"}[p.said(r"all (\w+)")]
    for shape in p.tree.all("shape", hint=f"^{tag}", state="clickable"):
        await p.tools.drag(shape.ref, path=[p.tree.one("shape", hint="outline").at])
    await p.submit()


@solves("resize-textarea")
async def resize(p):
    handle = p.tree.one(hint="resizable-se")
    (x, y), step = handle.at, 20 if "larger" in p.goal else -20
    await p.tools.drag(handle.ref, path=[[x, y + step] if "height" in p.goal else [x + step, y]])
    await p.submit()


@solves("draw-line")
async def line(p):
    (x, y), (dx, dy) = p.tree.one("shape").at, (0, 20) if "vertical" in p.goal else (20, 0)
    await p.tools.drag(path=[[x - dx, y - dy], [x, y], [x + dx, y + dy]])
    await p.submit()


@solves("draw-circle")
async def ring(p):
    x, y = p.tree.one("shape").at
    turns = [step * math.tau / 24 for step in range(25)]
    await p.tools.drag(path=[[x + 25 * math.cos(a), y + 25 * math.sin(a)] for a in turns])
    await p.submit()


@solves("circle-center", "find-midpoint")
async def middle(p):
    xs, ys = zip(*(shape.at for shape in p.tree.all("shape")), strict=True)
    await p.tools.click(x=sum(xs) / len(xs), y=sum(ys) / len(ys))
    await p.submit()


@solves("bisect-angle")
async def bisect(p):
    corner, *ends = (complex(*dot.at) for dot in p.tree.all("shape", hint="^circle"))
    way = sum((end - corner) / abs(end - corner) for end in ends)
    point = corner + 35 * way / abs(way)
    await p.tools.click(x=point.real, y=point.imag)
    await p.submit()


@solves("highlight-text")
async def highlight(p):
    await p.tools.click(p.tree.all("text")[-1].ref, count=3)
    await p.submit()


@solves("use-slider")
async def slider(p):
    wanted = int(p.said(r"Select (-?\d+)"))
    shown = next(line for line in p.tree if re.fullmatch(r"-?\d+", line.name))
    if steps := wanted - int(shown.name):
        keys = ["ArrowRight" if steps > 0 else "ArrowLeft"] * abs(steps)
        await p.tools.press(" ".join(keys), p.tree.one(state="focusable").ref)
    await p.submit()
