"""What a solver has: the tools, and a way to read their answers. It never gets a `Page`."""

import io
import re
from dataclasses import dataclass

from PIL import Image

SOLVERS = {}
LINE = re.compile(
    r'( *)\[(\d+)\] (\S+)(?: "(.*?)")?(?: \(([a-z,]+)\))?(?: value="(.*?)")?(?: <([^<>]*)>)?$'
)
PLACE = re.compile(r"at (-?\d+),(-?\d+)(?: (\d+)x(\d+))?$")


def solves(*tasks):
    def register(solver):
        SOLVERS.update(dict.fromkeys(tasks, solver))
        return solver

    return register


@dataclass
class Line:
    depth: int
    ref: int
    role: str
    name: str
    states: str
    value: str
    hint: str

    @property
    def at(self):
        return [int(number) for number in PLACE.search(self.hint).group(1, 2)]

    @property
    def size(self):
        return [int(number) for number in PLACE.search(self.hint).group(3, 4)]


class Tree(list):
    """The lines of a snapshot."""

    @classmethod
    def of(cls, answer):
        rows = (found.groups("") for line in answer.split("\n") if (found := LINE.match(line)))
        return cls(Line(len(indent), int(ref), *rest) for indent, ref, *rest in rows)

    def all(self, role=None, name=None, *, hint="", state=""):
        return Tree(
            line
            for line in self
            if role in (None, line.role)
            and name in (None, line.name)
            and re.search(hint, line.hint)
            and state in line.states
        )

    def one(self, role=None, name=None, **more):
        return self.all(role, name, **more)[0]

    def after(self, line):
        return Tree(self[self.index(line) + 1 :])

    def inside(self, line):
        rest = self.after(line)
        end = next((at for at, each in enumerate(rest) if each.depth <= line.depth), len(rest))
        return Tree(rest[:end])


class Player:
    """`goal` is the task's sentence, and `tree` the rest of the page at the last `look`."""

    def __init__(self, tools):
        self.tools = tools

    async def look(self):
        self.tree = Tree.of(await self.tools.snapshot(full=True))
        return self.tree

    async def start(self):
        await self.tools.click(name="START")
        self.goal = (await self.look())[1].name
        self.quoted = re.findall(r'"(.*?)"', self.goal)
        self.tree = Tree(self.tree[2:])

    def said(self, pattern):
        """The groups of `pattern` in the goal, or its only one."""
        groups = re.search(pattern, self.goal).groups()
        return groups if len(groups) > 1 else groups[0]

    async def click(self, line, **how):
        return await self.tools.click(line.ref, **how)

    async def submit(self, name="Submit"):
        await self.click((await self.look()).one("button", name))

    async def answer(self, text):
        await self.tools.fill(str(text), (await self.look()).all("textbox")[-1].ref)
        await self.submit()

    async def text_of(self, line):
        return (await self.tools.read(line.ref)).split("\n", 2)[2].rpartition("\n")[0]

    async def picture(self):
        return Image.open(io.BytesIO((await self.tools.screenshot()).data)).convert("RGB")
