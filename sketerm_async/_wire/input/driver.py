"""What each action and query on a locator consists of.

The engine runs this next to the page, so that a whole action is one call. Over a plain wire the
client runs it, with scripts and raw input. Either supplies a `Surface` and the deadline: nothing
here gives up, it only keeps what to say when time runs out.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct

from ..errors import (
    AmbiguousMatchError,
    FailedError,
    NotFoundError,
    SketermError,
    SketermTimeoutError,
    error_from_wire,
)
from .events import (
    InputEvent,
    KeyEvent,
    MouseButton,
    PointerEvent,
    TextEvent,
    chord_events,
    click_events,
)
from .keys import Modifier, parse_chords
from .locators import Step, describe

Steps = Sequence[Step]
ElementState = Literal["visible", "hidden", "attached", "detached", "enabled"]
ScrollTo = Literal["top", "bottom", "page_up", "page_down"]
Action = Literal[
    "click", "hover", "focus", "fill", "type", "press", "check", "select", "drag", "upload",
    "reveal",
]  # fmt: skip
Query = Literal[
    "count", "texts", "text", "attribute", "value", "visible", "enabled", "checked", "box", "ref",
    "scroll", "collect", "wait", "evaluate",
]  # fmt: skip

#: How long an option may take to appear, and a checkbox to show that it was clicked.
OPTION_PATIENCE = 4.0
_TOGGLE_PATIENCE = 2.0
_KEYS_AT_ONCE = 16
_DRAG_MOVES = 5


class Choice(Struct, frozen=True):
    """An option of a list. `either` is a label or a value; `loose` is Sketerm's search."""

    by: Literal["either", "label", "value", "index", "loose"]
    text: str = ""
    index: int = 0


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing to do with a locator. Each verb reads only some of the fields."""

    verb: Action | Query
    text: str = ""
    secret: bool = False
    delay: Annotated[float, Meta(ge=0)] = 0
    button: MouseButton = MouseButton.LEFT
    count: Annotated[int, Meta(ge=1, le=3)] = 1
    modifiers: tuple[Modifier, ...] = ()
    position: tuple[float, float] | None = None
    force: bool = False
    checked: bool = True
    choices: tuple[Choice, ...] = ()
    files: tuple[str, ...] = ()
    other: tuple[Step, ...] = ()
    other_position: tuple[float, float] | None = None
    dx: float = 0
    dy: float = 0
    to: ScrollTo | None = None
    state: ElementState = "visible"
    max_rows: int = 0
    idle: float = 1

    def __repr__(self) -> str:
        return f"<Command {self.verb}>"


class Answer(Struct, kw_only=True):
    """One try in the page. `check` names what does not hold yet, and `error` a refusal."""

    value: Any = None
    point: tuple[int, int] | None = None
    target: str = ""
    ref: str | None = None
    check: str | None = None
    error: str | None = None
    why: str = ""
    candidates: list[str] = []
    frames: bool = False


class Surface(Protocol):
    """A page, as the driver needs it."""

    async def attempt(self, steps: Steps, op: dict[str, Any]) -> Answer:
        """Run `api.attempt`. Points come back in the top frame's viewport."""

    async def changed(self) -> None:
        """Return when another attempt is worth it."""

    async def send(self, events: list[InputEvent]) -> None:
        """Deliver events, all or none."""

    async def landed(self) -> bool:
        """Drop the guard of the last attempt. False if it had to stop the input."""

    async def choose_files(self, driver: "Driver", steps: Steps, files: Sequence[str]) -> bool:
        """Upload. True if the input takes several files."""

    async def node_id(self, answer: Answer) -> int:
        """The snapshot id of an attempt's element."""

    async def sleep(self, seconds: float) -> None: ...

    def now(self) -> float: ...

    def is_leaving(self) -> bool:
        """Whether the input has started a load."""


class Driver:
    """Carries out one command. `target` and `point` say where it acted."""

    def __init__(self, surface: Surface, steps: Steps, command: Command) -> None:
        self.surface = surface
        self.steps = steps
        self.command = command
        self.target = ""
        self.point: tuple[int, int] | None = None
        self.has_sent = False
        self._unmet: Answer | None = None
        self._rows: list[Any] = []

    async def run(self) -> Any:
        """The value of a query, or None for an action."""
        verb = self.command.verb
        if special := getattr(self, f"_do_{verb}", None):
            return await special()
        return (await self.until(self.steps, verb)).value

    def out_of_time(self, seconds: float) -> Any:
        """Raise the error that says what was missing, unless a part of the value will do."""
        unmet = self._unmet
        if self.command.verb == "collect" and self._rows:
            return {"rows": self._rows, "stopped": "timeout"}
        if unmet and unmet.check == "option":
            raise NotFoundError(unmet.why)
        why = unmet.why if unmet else "the page did not answer"
        if self.has_sent and not unmet:
            why = "the page was still busy with the input"
        what = f"{self.command.verb} on {describe(self.steps)}" if self.steps else self.command.verb
        raise SketermTimeoutError(
            f"{what} timed out after {seconds:g} s: {why}", details={"check": unmet and unmet.check}
        )

    async def attempt(self, steps: Steps, op: str, **facts: Any) -> Answer:
        """One try, which raises what the page refuses."""
        answer = await self.surface.attempt(steps, {"op": op, **facts})
        if answer.error:
            raise _refusal(answer, steps)
        self._unmet = answer if answer.check else None
        return answer

    async def until(self, steps: Steps, op: str, **facts: Any) -> Answer:
        """Try until every check holds."""
        began = self.surface.now()
        while (answer := await self.attempt(steps, op, **facts)).check:
            if answer.check == "option" and self.surface.now() - began > OPTION_PATIENCE:
                raise NotFoundError(answer.why)
            await self.surface.changed()
        self.target = self.target or answer.target
        self.point = answer.point or self.point
        return answer

    async def click(self, steps: Steps, op: str = "point", **facts: Any) -> Answer:
        """Click where `op` points, if it does. A press that would miss is stopped and repeated."""
        command = self.command
        facts |= {"position": command.position, "force": command.force}
        while True:
            answer = await self.until(steps, op, enabled=True, guarded=not command.force, **facts)
            if answer.point is None:
                return answer
            events = click_events(
                *answer.point,
                button=command.button,
                count=command.count,
                modifiers=command.modifiers,
            )
            if await self._deliver(events):
                return answer
            why = f"{answer.target} moved or was covered as the pointer arrived"
            self._unmet = Answer(check="uncovered", why=why)

    async def _send(self, events: list[InputEvent]) -> None:
        self.has_sent = True
        await self.surface.send(events)

    async def _deliver(self, events: list[InputEvent]) -> bool:
        await self._send(events)
        return await self.surface.landed()

    async def _aim(self, steps: Steps, position: tuple[float, float] | None) -> tuple[int, int]:
        answer = await self.until(steps, "point", position=position, force=self.command.force)
        assert answer.point
        return answer.point

    async def _do_click(self) -> None:
        await self.click(self.steps)

    async def _do_hover(self) -> None:
        x, y = await self._aim(self.steps, self.command.position)
        await self._deliver([PointerEvent(x=x, y=y, modifiers=self.command.modifiers)])

    async def _do_fill(self) -> None:
        text = self.command.text
        facts: dict[str, Any] = {
            "length": len(text.encode("utf-16-le")) // 2,
            "is_number": _is_number(text),
            "secret": self.command.secret,
        }
        events: list[InputEvent] = [TextEvent(text=text) if text else KeyEvent(key="Delete")]
        while True:
            answer = await self.until(self.steps, "fill", **facts)
            if answer.value == "text":
                # The text enters a script only where keys cannot enter it.
                facts["text"] = text
            elif answer.value == "done":
                await self._deliver([])
                return
            elif await self._deliver(events):
                return
            else:
                self._unmet = Answer(check="focused", why=f"{answer.target} keeps losing the focus")

    async def _do_type(self) -> None:
        text = self.command.text.replace("\r\n", "\n")
        size = 1 if self.command.delay else _KEYS_AT_ONCE
        await self._play(
            [
                [KeyEvent(key=key) for key in text[at : at + size]]
                for at in range(0, len(text), size)
            ]
        )

    async def _do_press(self) -> None:
        await self._play([chord_events(chord) for chord in parse_chords(self.command.text)])

    async def _play(self, batches: list[list[InputEvent]]) -> None:
        if self.steps:
            await self.until(self.steps, "focus")
        for number, events in enumerate(batches):
            if number and self.command.delay:
                await self.surface.sleep(self.command.delay)
            await self._send(events)
        await self.surface.landed()

    async def _do_check(self) -> None:
        wanted = self.command.checked
        answer = await self.click(self.steps, "check", checked=wanted)
        if answer.point is None or answer.ref is None:
            return
        # The locator itself may match something else by now, if it asks for a state.
        same, began = [Step(by="refs", refs=(answer.ref,))], self.surface.now()
        while not self.surface.is_leaving():
            state = await self.attempt(same, "checked")
            if state.check or state.value == wanted:
                break
            if self.surface.now() - began > _TOGGLE_PATIENCE:
                raise FailedError(f"{answer.target} was clicked, but the page did not change it")
            await self.surface.changed()

    async def _do_select(self) -> None:
        choices = self.command.choices
        for choice in choices or [None]:
            state = (await self.until(self.steps, "select", choices=choices)).value
            if state == "done":
                await self._deliver([])
                return
            if state == "closed":
                await self.click(self.steps)
            try:
                await self.click(self.steps, "option", choices=[choice])
            except (NotFoundError, AmbiguousMatchError):
                if state == "closed":
                    await self._deliver([KeyEvent(key="Escape")])
                raise

    async def _do_drag(self) -> None:
        command = self.command
        # Known to be there before a button is held for it.
        await self.until(command.other, "attached")
        self.target = ""
        x, y = await self._aim(self.steps, command.position)
        await self._send([PointerEvent(x=x, y=y), PointerEvent(action="down", x=x, y=y)])
        # Past the distance at which a drag starts, before any scrolling moves the source away.
        await self._send([PointerEvent(x=x + step, y=y + step) for step in (1, 6)])
        end = await self.until(command.other, "point", position=command.other_position, force=True)
        assert end.point
        to_x, to_y = end.point
        for n in (*range(1, _DRAG_MOVES + 1), _DRAG_MOVES):
            share = n / _DRAG_MOVES
            move = PointerEvent(x=round(x + (to_x - x) * share), y=round(y + (to_y - y) * share))
            await self._send([move])
        await self._deliver([PointerEvent(action="up", x=to_x, y=to_y)])

    async def _do_upload(self) -> bool:
        return await self.surface.choose_files(self, self.steps, self.command.files)

    async def _do_ref(self) -> int:
        return await self.surface.node_id(await self.until(self.steps, "identify"))

    async def _do_evaluate(self) -> str | None:
        """The ref of the element, for the surface's owner to run the script on."""
        return (await self.until(self.steps, "attached")).ref

    async def _do_attribute(self) -> Any:
        return (await self.until(self.steps, "attribute", name=self.command.text)).value

    async def _do_visible(self) -> bool:
        return bool((await self.attempt(self.steps, "visible")).value)

    async def _do_scroll(self) -> Any:
        command = self.command
        facts = {"dx": command.dx, "dy": command.dy, "to": command.to}
        return (await self.until(self.steps, "scroll", **facts)).value

    async def _do_wait(self) -> None:
        state = self.command.state
        if state not in ("hidden", "detached"):
            await self.until(self.steps, "expect", state=state)
            return
        steps = [*self.steps, *[Step(by="filter")] * (state == "hidden")]
        while left := (await self.until(steps, "count")).value:
            still = "visible" if state == "hidden" else "in the page"
            self._unmet = Answer(check=state, why=f"{left} of its matches are still {still}")
            await self.surface.changed()

    async def _do_collect(self) -> dict[str, Any]:
        limit, token = self.command.max_rows, self.surface.now()
        while True:
            found = await self.until(self.steps, "collect", token=token, idle=self.command.idle)
            self._rows += found.value["rows"]
            if len(self._rows) > limit:
                return {"rows": self._rows[:limit], "stopped": "max_rows"}
            if found.value["end"]:
                return {"rows": self._rows, "stopped": "end"}
            if not found.value["rows"]:
                await self.surface.changed()


def _refusal(answer: Answer, steps: Steps) -> SketermError:
    if answer.error != "ambiguous_match":
        return error_from_wire(answer.error or "failed", answer.why, None, None)
    why = answer.why or (
        f"{describe(steps)} matches {answer.value} elements; narrow it with a name, a filter or "
        f"nth: {'; '.join(answer.candidates)}"
    )
    return AmbiguousMatchError(why, details={"candidates": answer.candidates})


def _is_number(text: str) -> bool:
    try:
        return float(text) - float(text) == 0 and text.isascii() and "_" not in text
    except ValueError:
        return False
