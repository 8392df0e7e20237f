"""Tasks of clicks and hovers on buttons, icons, menus and shapes."""

import functools
import re

from .player import solves

WINS = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
SHAPES = {"rect": "rectangle", "circle": "circle", "polygon": "triangle"}
COLOURS = {"cyan": "aqua"}


@solves("click-button")
async def button(p):
    await p.click(p.tree.one("button", p.quoted[0]))


@solves("click-button-sequence")
async def sequence(p):
    for name in ("ONE", "TWO"):
        # One may lie over the other's middle.
        await p.tools.press("Enter", p.tree.one("button", name).ref)


@solves("click-link", "click-tab-2", "click-collapsible-2")
async def link(p):
    tabs = p.tree.all("tab")
    while not (found := p.tree.all(name=p.quoted[0], state="clickable")):
        await p.click(tabs.pop())
        await p.look()
    await p.click(found[0])


@solves("click-dialog-2")
async def dialog(p):
    await p.click(p.tree.one("button", {"x": "Close"}.get(p.quoted[0], p.quoted[0])))


@solves("click-checkboxes", "click-checkboxes-large", "click-option")
async def boxes(p):
    names = p.said("Select (.*) and click").split(", ")
    if fields := [{"ref": box.ref, "value": "true"} for box in p.tree if box.name in names]:
        await p.tools.fill_form(fields)
    await p.submit()


@solves("click-menu")
async def menu(p):
    *path, last = p.said("Select (.*)").split(">")
    for name in path:
        await p.tools.hover(p.tree.one("menuitem", name).ref)
        await p.tools.wait(seconds=0.3)
        await p.look()
    await p.click(p.tree.one("menuitem", last))


@solves("navigate-tree")
async def file_tree(p):
    while not (found := p.tree.all(name=p.quoted[0])):
        await p.click(p.tree.one(hint="expandable-hitarea"))
        await p.look()
    await p.click(found[0])


@solves("click-color")
async def colour(p):
    swatches = p.tree.all(state="clickable")
    sample = swatches.all(hint="query")
    wanted = sample[0].hint.split(", ")[1] if sample else p.said(r"the (\w+) colored")
    await p.click(swatches.all(hint=f", {wanted},")[-1])


@solves("click-shades")
async def shades(p):
    for swatch in p.tree.all(hint="^" + p.said(r"shades of (\w+)")):
        await p.click(swatch)
    await p.submit()


@solves("grid-coordinate")
async def grid(p):
    x, y = map(int, p.said(r"\((.*),(.*)\)"))
    points = sorted(p.tree.all("shape", hint="^circle"), key=lambda point: point.at)
    await p.click(points[5 * (x + 2) + 2 - y])


def words_for(item):
    """Every word by which a task may mean a drawn shape, letter or digit."""
    parts = item.hint.split(", ")
    if item.role == "shape":
        kind, is_large = {"shape", SHAPES[parts[0].split()[0]]}, item.size[1] > 14
    else:
        kind, is_large = (
            {item.name, "digit" if item.name.isdigit() else "letter"},
            item.size[1] > 16,
        )
    return {"item", "large" if is_large else "small", COLOURS.get(parts[-2], parts[-2]), *kind}


def described(p, words):
    items = p.tree.inside(p.tree.one("image"))
    return [item for item in items if set(words.split()) <= words_for(item)]


@solves("click-shape")
async def shape(p):
    await p.click(described(p, p.said("Click on an? (.*)"))[0])


@solves("count-shape")
async def count(p):
    await p.submit(str(len(described(p, p.said("How many (.*)s are there")))))


@solves("identify-shape")
async def identify(p):
    words = words_for(p.tree.one(hint=r" \d+x\d+$") if p.tree[0].role != "image" else p.tree[1])
    words |= {"number"} if "digit" in words else set()
    await p.click(next(each for each in p.tree.all("button") if each.name.lower() in words))


@solves("ascending-numbers")
async def ascending(p):
    # The numbers are covered after the first click.
    for x, y in [p.tree.one(name=number).at for number in "12345"]:
        await p.tools.click(x=x, y=y)


@solves("social-media")
async def social(p):
    user, action = p.said(r"user (@\w+)"), p.quoted[0]
    post = p.tree.after(next(line for line in p.tree if user in line.name.split()))
    if icons := post.all(hint=f"^{action.lower()},"):
        return await p.click(icons[0])
    await p.click(post.one(hint="^more,"))
    menu = (await p.look()).all(state="clickable")
    return await p.click(next(item for item in menu if item.name.startswith(action)))


@solves("email-inbox")
async def inbox(p):
    sender = p.tree.one(name=p.said(r"email by (\w+)"))
    if icon := re.search("click the (trash|star)", p.goal):
        return await p.click(p.tree.after(sender).one(hint=icon[1]))
    await p.click(sender)
    await p.tools.click(name="Reply" if p.quoted else "Forward")
    fields = (await p.look()).all("textbox")
    await p.tools.fill(p.quoted[0] if p.quoted else p.said(r"to (\w+)\.$"), fields[0].ref)
    return await p.click(p.tree.one(hint="send"))


@solves("phone-book")
async def phone_book(p):
    name, kind = p.said(r"Find (\w+) .* their (\w+)")
    while not p.tree.all("heading", name):
        await p.click(p.tree.one("link", ">"))
        await p.look()
    await p.click(p.tree.after(p.tree.one(name=f"{kind.title()}:"))[0])


@functools.cache
def chance_to_win(board, move):
    """For X after `move`, against an opponent who wins or blocks 45 times in 100."""
    board = f"{board[:move]}x{board[move + 1 :]}"

    def wins(mark, cells):
        return any(all(cells[at] == mark for at in line) for line in WINS)

    def after(reply):
        cells = f"{board[:reply]}o{board[reply + 1 :]}"
        moves = [] if wins("o", cells) else [at for at in free if at != reply]
        return max((chance_to_win(cells, at) for at in moves), default=0)

    free = [at for at, cell in enumerate(board) if cell == " "]
    if wins("x", board) or not free:
        return wins("x", board)
    at_random = sum(map(after, free)) / len(free)
    urgent = [at for mark in "ox" for at in free if wins(mark, board[:at] + mark + board[at + 1 :])]
    return 0.55 * at_random + 0.45 * (after(urgent[0]) if urgent else at_random)


@solves("tic-tac-toe")
async def tic_tac_toe(p):
    while not p.tree.all(name="START"):
        cells = p.tree.all(hint=r"ttt-\d")
        board = "".join((re.findall(r"mark-(\w)", cell.hint) or " ")[0] for cell in cells)
        free = [at for at, cell in enumerate(board) if cell == " "]
        await p.click(cells[max(free, key=lambda at: chance_to_win(board, at))])
        await p.look()


@solves("scroll-text-2")
async def scroll(p):
    await p.tools.scroll(p.said("to the (top|bottom)"), p.tree.one("textbox").ref)
    await p.submit()


@solves("sign-agreement")
async def agreement(p):
    if not p.quoted:
        return await p.submit("Cancel")
    await p.tools.scroll("bottom", p.tree.one(state="scrollable").ref)
    await p.tools.fill(p.quoted[0], name="Name")
    return await p.submit(p.quoted[1])


@solves("focus-text")
async def focus(p):
    await p.click(p.tree.one("textbox"))


@solves("search-engine")
async def search(p):
    await p.tools.fill(p.quoted[0], p.tree.one("textbox").ref)
    await p.submit("Search")
    page, place = divmod(int(p.said(r"the (\d+)")) - 1, 3)
    if page:
        await p.click((await p.look()).one("link", str(page + 1)))
    await p.click((await p.look()).all("link")[place])
