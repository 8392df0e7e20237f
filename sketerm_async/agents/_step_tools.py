"""The tools that shape other actions. Their docstrings are what a model reads."""

import contextlib
import dataclasses
from typing import Any, Literal

import msgspec

from .._wire.public import public
from ._answers import Answer, Mistake
from ._base import OVERHEAD, ToolsBase
from ._calls import tool

_MAX_STEPS = 50
# For each tool: what it calls a step's text, and which other parts of a step it takes.
STEP_ARGUMENTS: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "click": (None, ("ref", "name")),
    "fill": ("text", ("ref", "name", "submit")),
    "fill_secret": ("secret", ("ref", "name")),
    "type": ("text", ("ref", "name", "submit")),
    "press": ("key", ("ref",)),
    "select": ("option", ("ref", "name")),
    "hover": (None, ("ref", "name")),
    "wait": ("text", ()),
    "dialog": ("text", ()),
}


@public
@dataclasses.dataclass
class Step:
    """One call of a tool. `text` is its text, key, option or secret's name."""

    tool: Literal[
        "click", "fill", "fill_secret", "type", "press", "select", "hover", "wait", "dialog"
    ]
    ref: int | None = None
    name: str | None = None
    text: str | None = None
    submit: bool = False


class StepTools(ToolsBase):
    @tool("changes")
    async def steps(self, steps: list[Step], tab: int | None = None) -> str:
        """Run several actions and waits, and show what changed. It stops at the first surprise.

        Args:
            steps: Each has a tool, a ref or name, and as text its text, key, option or secret.
            tab: Needed when several tabs are open.
        """
        calls = _calls(steps)
        async with self._tabs.use(tab, acting=True) as used:
            shown, url = used.view.shown(), used.reported_url
        answers: list[Answer] = []
        try:
            for name, arguments in calls:
                answers.append(await getattr(self, name)(**arguments, tab=used.number))
                if answers[-1].is_error or answers[-1].is_surprise:
                    break
        finally:
            used.view.show_again(shown)
            used.reported_url = url
        last = answers[-1]
        lead, lines = f"Did all {len(calls)} steps.", [line for a in answers for line in a.notes]
        if last.is_error or last.is_surprise:
            how = f"Step {len(answers)} of {len(calls)}"
            how = f"Error. {how} failed" if last.is_error else f"{how} was done"
            rest = ", and the rest were not run" * (len(answers) < len(calls))
            lead = f"{how}{rest}: {last.outcome.removeprefix('Error. ')}"
        note = text = ""
        if not used.page.is_closed:
            async with used.turn:
                with contextlib.suppress(Mistake):
                    note, text = used.view.changes(
                        await used.view.look(), self._action_chars - OVERHEAD
                    )
        answer = self._report(used, lead, note, "\n".join([*lines, text]), self._action_chars)
        answer.is_error = last.is_error
        return answer

    @tool("moves")
    async def dialog(
        self, text: str | None = None, accept: bool = True, tab: int | None = None
    ) -> str:
        """Answer the confirm or prompt that the next action raises. Otherwise it is cancelled.

        Args:
            text: What to enter in a prompt.
            accept: OK, or else Cancel.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            await self._approve(used.page.url)
            used.dialog = accept, text
        return self._answers.write(
            f"Tab {used.number}. A dialog of the next action gets {'OK' if accept else 'Cancel'}."
        )


def _calls(given: object) -> list[tuple[str, dict[str, Any]]]:
    """All are checked before one is run. Frameworks hand over either the dataclass or its JSON."""
    try:
        plain = msgspec.to_builtins(given)
        steps = msgspec.convert(plain, list[Step])
    except (msgspec.ValidationError, TypeError):
        steps = []
    if not 0 < len(steps) <= _MAX_STEPS:
        raise Mistake(
            f'Give 1 to {_MAX_STEPS} steps, each like {{"tool": "fill", "name": "Boat", "text": '
            f'"Heron"}}. Its tool is one of {", ".join(STEP_ARGUMENTS)}.'
        )
    calls = []
    for number, (step, parts) in enumerate(zip(steps, plain, strict=True), 1):
        text, others = STEP_ARGUMENTS[step.tool]
        arguments = {
            (text or key if key == "text" else key): value
            for key, value in parts.items()
            if key != "tool" and value is not None and value is not False
        }
        lacks_text = text and text not in arguments and step.tool not in ("wait", "dialog")
        if lacks_text or arguments.keys() - {text, *others}:
            takes = ", ".join([*["text"] * bool(text), *others])
            raise Mistake(f"Nothing was done: step {number}, a {step.tool}, takes {takes}.")
        calls.append((str(step.tool), arguments))
    return calls
