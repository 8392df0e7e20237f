"""Give a browser to a LangChain agent.

The agent orders a loaf with [the browser tools](../docs/agents/agents.md). With no argument a
scripted model plays its part, so no key or network is needed. To use a real one:

    python examples/agent_langchain.py PROVIDER:MODEL
"""

import asyncio
import sys

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from local_site import serve

from sketerm_async import NetworkPolicy, open_browser
from sketerm_async.agents import BrowserTools

ROUTES = {
    "/": "<form action=/done><label>Loaf <input name=loaf></label><button>Order</button></form>",
    "/done": "<h1>Your loaf is on its way</h1>",
}


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def scripted_model(url: str) -> ScriptedModel:
    calls = [
        ("browser_open", {"url": url}),
        ("browser_fill", {"name": "Loaf", "text": "rye"}),
        ("browser_click", {"name": "Order"}),
    ]
    steps = [AIMessage("", tool_calls=[{"name": n, "args": a, "id": n}]) for n, a in calls]
    return ScriptedModel(messages=iter([*steps, "Ordered."]))


async def main(url: str) -> None:
    model = sys.argv[1] if sys.argv[1:] else scripted_model(url)
    # The default is the public web only, and this bakery is on loopback.
    policy = NetworkPolicy.public_web(allow_private_hosts=[url.removeprefix("http://")])
    async with open_browser() as browser, BrowserTools(browser, policy=policy) as toolset:
        agent = create_agent(model, tools=toolset.tools, system_prompt=toolset.instructions)
        result = await agent.ainvoke({"messages": f"Order a rye loaf at {url}"})
        for message in result["messages"][-2:]:
            print(message.text)


if __name__ == "__main__":
    with serve(ROUTES) as base:
        asyncio.run(main(base))
