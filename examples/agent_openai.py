"""Give a browser to an OpenAI Agents SDK agent.

The agent orders a loaf with [the browser tools](../docs/agents/agents.md). With no argument a
scripted model plays its part, so no key or network is needed. To use a real one:

    python examples/agent_openai.py MODEL
"""

import asyncio
import sys

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from local_site import serve

from sketerm_async import NetworkPolicy, open_browser
from sketerm_async.agents import BrowserTools

ROUTES = {
    "/": "<form action=/done><label>Loaf <input name=loaf></label><button>Order</button></form>",
    "/done": "<h1>Your loaf is on its way</h1>",
}


def scripted_model(url: str) -> ScriptedModel:
    calls = [
        ("browser_open", {"url": url}),
        ("browser_fill", {"name": "Loaf", "text": "rye"}),
        ("browser_click", {"name": "Order"}),
    ]
    steps = [[function_call(name, arguments, call_id=name)] for name, arguments in calls]
    last = ModelStep(responder=lambda call: [assistant_message(call.input[-1]["output"])])
    return ScriptedModel([*steps, last])


async def main(url: str) -> None:
    model = sys.argv[1] if sys.argv[1:] else scripted_model(url)
    # The default is the public web only, and this bakery is on loopback.
    policy = NetworkPolicy.public_web(allow_private_hosts=[url.removeprefix("http://")])
    async with open_browser() as browser, BrowserTools(browser, policy=policy) as toolset:
        tools = [function_tool(tool) for tool in toolset.tools]
        agent = Agent("Shopper", model=model, tools=tools, instructions=toolset.instructions)
        # By default the SDK uploads a trace of every run, page text included.
        config = RunConfig(tracing_disabled=True)
        result = await Runner.run(agent, f"Order a rye loaf at {url}", run_config=config)
        print(result.final_output)


if __name__ == "__main__":
    with serve(ROUTES) as base:
        asyncio.run(main(base))
