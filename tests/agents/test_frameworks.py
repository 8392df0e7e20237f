"""The tools inside each real framework, driven by that framework's scripted model."""

import base64
import socket

import pytest

from sketerm_async.agents import BrowserTools, Secret

PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def no_traffic(monkeypatch):
    """Tracing is off, and this process may open no connection at all."""
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")
    tried = []

    def refuse(*args, **options):
        tried.append(args)
        raise OSError("the test allows no connection")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert tried == []


def as_base64(picture):
    return base64.b64encode(picture.data).decode()


async def in_pydantic_ai(make_tools, turns):
    from pydantic_ai import Agent, BinaryContent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    offered, answers = {}, []

    def model(messages, info):
        offered.update(
            {t.name: (t.description, t.parameters_json_schema) for t in info.function_tools}
        )
        answers.extend(p.content for p in messages[-1].parts if p.part_kind == "tool-return")
        parts = [ToolCallPart(*call) for call in turns.pop(0)] if turns else [TextPart("Done")]
        return ModelResponse(parts)

    toolset = make_tools(
        lambda picture, caption: [caption, BinaryContent(picture.data, media_type="image/png")]
    )
    await Agent(FunctionModel(model), tools=toolset.tools).run("Sign in")
    assert answers.pop()[1].data.startswith(b"\x89PNG")
    return offered, answers


async def in_openai_agents(make_tools, turns):
    from agents import Agent, RunConfig, Runner, ToolOutputImage, ToolOutputText, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    def show(picture, caption):
        url = f"data:image/png;base64,{as_base64(picture)}"
        return [ToolOutputText(text=caption), ToolOutputImage(image_url=url)]

    steps = [
        [function_call(*call, call_id=f"{turn}-{n}") for n, call in enumerate(calls)]
        for turn, calls in enumerate(turns)
    ]
    tools = [function_tool(tool) for tool in make_tools(show).tools]
    agent = Agent("Tester", model=ScriptedModel([*steps, [assistant_message("Done")]]), tools=tools)
    result = await Runner.run(agent, "Sign in", run_config=RunConfig(tracing_disabled=True))
    answers = [
        i["output"] for i in result.to_input_list() if i.get("type") == "function_call_output"
    ]
    assert answers.pop()[1]["type"] == "input_image"
    return {tool.name: (tool.description, tool.params_json_schema) for tool in tools}, answers


async def in_langchain(make_tools, turns):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.utils.function_calling import convert_to_openai_function

    offered = {}

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            for tool in map(convert_to_openai_function, tools):
                offered[tool["name"]] = tool["description"], tool["parameters"]
            return self

    def show(picture, caption):
        image = {"type": "image", "base64": as_base64(picture), "mime_type": "image/png"}
        return [{"type": "text", "text": caption}, image]

    def message(turn, calls):
        calls = [
            {"name": name, "args": args, "id": f"{turn}-{n}"}
            for n, (name, args) in enumerate(calls)
        ]
        return AIMessage("", tool_calls=calls)

    model = Model(messages=iter([*(message(*turn) for turn in enumerate(turns)), "Done"]))
    result = await create_agent(model, tools=make_tools(show).tools).ainvoke(
        {"messages": "Sign in"}
    )
    answers = [each.content for each in result["messages"] if each.type == "tool"]
    assert answers.pop()[1]["type"] == "image"
    return offered, answers


@pytest.mark.parametrize("framework", [in_pydantic_ai, in_openai_agents, in_langchain])
async def test_an_agent_signs_in(framework, browser, site, policy):
    site.add("/home", "<h1>Welcome back</h1>")
    login = """<form method=post action=/home><label>User <input name=user></label>
        <label>Password <input name=password type=password></label><button>Sign in</button>"""
    secrets = {"login": Secret(PASSWORD, hosts=["127.0.0.1"])}
    turns = [
        [("browser_open", {"url": site.add("/", login)})],
        [
            ("browser_fill", {"name": "User", "text": "ada"}),
            ("browser_fill_secret", {"name": "Password", "secret": "login"}),
        ],
        [("browser_click", {"ref": 99})],
        [("browser_click", {"name": "Sign in"})],
        [("browser_screenshot", {})],
    ]

    def make_tools(show_image):
        return BrowserTools(browser, policy=policy, secrets=secrets, show_image=show_image)

    offered, answers = await framework(make_tools, turns)

    assert site.requests_to("/home")[0].body == b"user=ada&password=correct+horse"
    assert "browser_snapshot" in answers[3]
    assert 'heading "Welcome back"' in answers[4]
    assert PASSWORD not in str((offered, answers))
    assert len(offered) == 25
    assert "login (for 127.0.0.1)" in offered["browser_fill_secret"][0]
    assert offered["browser_open"][1]["properties"]["url"]["type"] == "string"
    assert "A tab to load it in" in str(offered["browser_open"])
