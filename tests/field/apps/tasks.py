"""A task in each app, for any agent that finds its refs in the answers it has had."""

import re

CODE = "for n in range(2):\n    print(n * 21 + 21)"


async def django(agent, url):
    await agent.open(url)
    await agent.fill({'textbox "Username:"': "root", 'textbox "Password:"': "open-sesame"})
    await agent.click('button "Log in"')
    await agent.click('link "Users"')
    await agent.click('link "Add user"')
    fields = ("Username", "Password", "Password confirmation")
    await agent.fill({f'textbox "{name}:"': "ann" for name in fields})
    await agent.click('button "Save"')
    await agent.see("was added successfully")
    await agent.fill({'textbox "Email address:"': "ann@example.test"})
    await agent.click('checkbox "Staff status"')
    await agent.click('button "Save"')
    await agent.see("was changed successfully")


async def gradio(agent, url):
    await agent.open(url)
    await agent.see("Submit")
    await agent.upload('button "Click to upload', "notes.txt")
    await agent.see("13.0 B")
    await agent.choose('combobox "Case"', "Upper")
    await agent.click('button "Submit"')
    await agent.see("converted.txt")
    await agent.click('link "13.0 B', last=True)


async def jupyterlab(agent, url):
    await agent.open(url)
    await agent.see("ipykernel")
    await agent.click('button "Python 3')
    await agent.see("| Idle")
    await agent.fill({"textbox": CODE}, last=True)
    await agent.press("Shift+Enter")
    await agent.see("[1]:")
    await agent.press("Control+s")
    await agent.see("Rename file")
    await agent.fill({'textbox "File name"': "answer.ipynb"})
    await agent.click('button "Rename and Save"')


TASKS = {"django": django, "gradio": gradio, "jupyterlab": jupyterlab}


class Agent:
    """Does a task with `BrowserTools`. It asks for more only when its answers lack it."""

    def __init__(self, tools):
        self.tools = tools
        self.answers = []
        self._page = ""

    async def open(self, url):
        await self._call("open", url)

    async def click(self, line, last=False):
        await self._call("click", await self._ref(line, last))

    async def fill(self, texts, last=False):
        fields = [{"ref": await self._ref(line, last), "value": texts[line]} for line in texts]
        await self._call("fill_form", fields)

    async def choose(self, line, option):
        await self._call("select", option, await self._ref(line))

    async def upload(self, line, name):
        await self._call("upload", [name], await self._ref(line))

    async def press(self, key):
        await self._call("press", key)

    async def see(self, text):
        if text not in self._page:
            assert "wait is over" in await self._call("wait", text, 60), self.answers[-1]

    async def _ref(self, line, last=False):
        pattern = rf"\[(\d+)\] {re.escape(line)}"
        if not re.search(pattern, self._page):
            await self._call("find", line.split('"')[1])
        return int(re.findall(pattern, self._page)[-1 if last else 0])

    async def _call(self, tool, *arguments):
        self.answers.append(answer := await getattr(self.tools, tool)(*arguments))
        assert "Error" not in answer.partition("\n")[0], answer
        self._page = answer if "This is a new page" in answer else f"{self._page}\n{answer}"
        return answer
