"""Give a browser to a pydantic-ai agent.

The agent orders a loaf with [the browser tools](../docs/agents/agents.md). With no argument a
scripted model plays its part, so no key or network is needed. To use a real one:

    python examples/agent_pydantic_ai.py PROVIDER:MODEL
"""

import asyncio
import sys

from local_site import serve
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from sketerm_async import NetworkPolicy, open_browser
from sketerm_async.agents import BrowserTools

ROUTES = {
    "/": "<form action=/done><label>Loaf <input name=loaf></label><button>Order</button></form>",
    "/done": "<h1>Your loaf is on its way</h1>",
}


def scripted_model(url: str) -> FunctionModel:
    calls = [
        ("browser_open", {"url": url}),
        ("browser_fill", {"name": "Loaf", "text": "rye"}),
        ("browser_click", {"name": "Order"}),
    ]

    def answer(messages, info):
        if calls:
            return ModelResponse([ToolCallPart(*calls.pop(0))])
        return ModelResponse([TextPart(messages[-1].parts[0].content)])

    return FunctionModel(answer)


async def main(url: str) -> None:
    model = sys.argv[1] if sys.argv[1:] else scripted_model(url)
    # The default is the public web only, and this bakery is on loopback.
    policy = NetworkPolicy.public_web(allow_private_hosts=[url.removeprefix("http://")])
    async with open_browser() as browser, BrowserTools(browser, policy=policy) as toolset:
        agent = Agent(model, tools=toolset.tools, instructions=toolset.instructions)
        result = await agent.run(f"Order a rye loaf at {url}")
        print(result.output)


if __name__ == "__main__":
    with serve(ROUTES) as base:
        asyncio.run(main(base))
