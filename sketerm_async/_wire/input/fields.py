"""The verbs for fields, editors and lists. Each ends by checking what the page made of it."""

import itertools
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from ..errors import (
    AmbiguousMatchError,
    FailedError,
    NotFoundError,
    SketermTimeoutError,
)
from .attempts import Attempts, same_element
from .commands import Answer, Choice, Steps
from .effects import Effect, after_choice, after_fill, after_typing, holds_exactly, utf16_length
from .events import (
    InputEvent,
    KeyEvent,
    TextEvent,
    chord_events,
)
from .keys import parse_chord, parse_chords
from .locators import Step

# How long a checkbox or an option may take to show that it was clicked.
_TOGGLE_PATIENCE = 2.0
_KEYS_AT_ONCE = 16
_SEARCH_AFTER = 0.5


class FieldVerbs(Attempts):
    async def _effect(self, same: Steps) -> Effect | None:
        """What has become of a watched control. None if it or its page has gone."""
        if self.surface.is_leaving():
            return None
        facts = (await self.attempt(same, "effect")).value
        self._unmet = None
        effect = convert(facts, Effect) if facts else None
        self.is_secret |= effect is not None and effect.secret_length is not None
        return effect

    async def _do_fill(self) -> None:
        text = self.command.text
        answer = await self._enter(self.steps, again=False)
        effect = await self._filled(answer)
        # An editor may complete or indent what comes one way, and not what comes the other.
        if effect and answer.value in ("editor", "drawn") and text:
            is_altered = effect.changed and effect.held and not holds_exactly(effect, text)
            if is_altered or not (effect.changed or effect.reacted or holds_exactly(effect, text)):
                again = await self._filled(await self._enter(same_element(answer), again=True))
                effect = again and replace(again, changed=effect.changed or again.changed)
        if effect:
            self.held = after_fill(effect, text, answer.target)

    async def _enter(self, steps: Steps, *, again: bool) -> Answer:
        """Replace a field's content. An editor that draws its text gets it pasted first."""
        text, began = self.command.text, self.surface.now()
        facts: dict[str, Any] = {
            "length": utf16_length(text),
            "is_number": _is_number(text),
            "secret": self.command.secret,
        }
        typed: list[InputEvent] = [TextEvent(text=text) if text else KeyEvent(key="Delete")]
        while True:
            answer = await self.until(steps, "fill", **facts)
            if answer.value == "text":
                # The text enters a script only where keys cannot enter it.
                facts["text"] = text
                continue
            if answer.value == "slider":
                await self._slide(same_element(answer))
            if answer.value in ("done", "slider"):
                await self._deliver([])
                return answer
            if await self._deliver(typed if answer.value == "input" else _select_all(answer)):
                break
            self._unmet = Answer(check="focused", why=f"{answer.target} keeps losing the focus")
            self._check_patience(began)
        if answer.value != "input":
            await self.attempt(same_element(answer), "drawn")
            pastes = bool(text) and (answer.value == "drawn") != again
            if not (pastes and await self._paste(same_element(answer), text)):
                await self._deliver(typed)
        return answer

    async def _slide(self, slider: Steps) -> None:
        for number in itertools.count():
            step = await self.attempt(slider, "slider", text=self.command.text, round=number)
            if not step.value:
                return
            key, times = step.value
            await self._send([KeyEvent(key=key) for _ in range(times)])

    async def _paste(self, editor: Steps, text: str) -> bool:
        # Even pasted, a lone bracket or quote may get its partner.
        is_lone = len(text) == 1 and not text.isalnum()
        is_taken = (await self.attempt(editor, "paste", text=text + "x" * is_lone)).value
        if is_taken and is_lone:
            await self.attempt(editor, "drawn")
            await self._deliver([KeyEvent(key="Backspace")])
        return bool(is_taken)

    async def _filled(self, answer: Answer) -> Effect | None:
        effect = await self._effect(same_element(answer))
        if effect and effect.partial and not holds_exactly(effect, self.command.text):
            whole = await self._copy_all(answer)
            return effect if whole is None else replace(effect, held=whole)
        return effect

    async def _copy_all(self, answer: Answer) -> str | None:
        """All the text of an editor that draws only a part. The caret ends up after it."""
        same = same_element(answer)
        if (await self.attempt(same, "focus")).check:
            return None
        await self._deliver(_select_all(answer))
        await self.attempt(same, "drawn")
        text: str | None = (await self.attempt(same, "copy")).value
        await self._deliver([KeyEvent(key="ArrowRight")])
        return text

    async def _do_value(self) -> str:
        answer = await self.until(self.steps, "value")
        whole = await self._copy_all(answer) if answer.select_all and answer.value else None
        return whole or str(answer.value)

    async def _do_type(self) -> None:
        text = self.command.text.replace("\r\n", "\n")
        if self.steps:
            field = await self.until(self.steps, "focus", watch=True)
        else:
            field = await self.surface.attempt([Step(by="focused")], {"op": "watch"})
        size = 1 if self.command.delay else _KEYS_AT_ONCE
        await self._play(
            [
                [KeyEvent(key=key) for key in text[at : at + size]]
                for at in range(0, len(text), size)
            ]
        )
        if text and field.value and (effect := await self._effect(same_element(field))):
            self.held = after_typing(effect, text, field.target)

    async def _do_press(self) -> None:
        if self.steps:
            await self.until(self.steps, "focus")
        await self._play([chord_events(chord) for chord in parse_chords(self.command.text)])

    async def _play(self, batches: list[list[InputEvent]]) -> None:
        for number, events in enumerate(batches):
            if number and self.command.delay:
                await self.surface.sleep(self.command.delay)
            await self._send(events)
        await self.surface.landed()

    async def _do_check(self) -> None:
        wanted = self.command.checked
        answer = await self.click(self.steps, "check", checked=wanted)
        if answer.point is None or answer.ref is None or self.command.trial:
            return
        # The locator itself may match something else by now, if it asks for a state.
        same, began = same_element(answer), self.surface.now()
        while not self.surface.is_leaving():
            state = await self.attempt(same, "checked")
            if state.check or state.value == wanted:
                break
            if self.surface.now() - began > _TOGGLE_PATIENCE:
                raise FailedError(f"{answer.target} was clicked, but the page did not change it")
            await self.surface.changed()

    async def _do_select(self) -> None:
        choices, steps = self.command.choices, self.steps
        for choice in choices or [None]:
            answer = await self.until(steps, "select", choices=choices)
            if answer.value == "done":
                await self._deliver([])
                if effect := await self._effect(same_element(answer)):
                    self.held = after_choice(effect, answer.label, answer.target)
                return
            if answer.value == "closed":
                await self.click(steps)
            # An open list may hide the rest of the page, its dropdown included, from a locator.
            is_there = (await self.attempt(same_element(answer), "count")).value
            steps = same_element(answer) if is_there else self.steps
            try:
                option = await self._click_option(steps, choice)
            except (NotFoundError, AmbiguousMatchError, SketermTimeoutError):
                if answer.value == "closed":
                    await self._deliver([KeyEvent(key="Escape")])
                raise
            if option.point:
                await self._confirm_choice(option)

    async def _click_option(self, dropdown: Steps, choice: Choice | None) -> Answer:
        """A dropdown that is searched may list only a part, so what it lacks is typed in."""
        began = self.surface.now()
        while (lacking := await self.attempt(dropdown, "has_option", choices=[choice])).check:
            if self.surface.now() - began > _SEARCH_AFTER:
                break
            await self.surface.changed()
        text = choice.text if choice and lacking.check == "option" else ""
        before = (await self.attempt(dropdown, "search_field")).value if text else None
        if before is None:
            return await self.click(dropdown, "option", choices=[choice])
        await self._deliver([TextEvent(text=text)])
        try:
            return await self.click(dropdown, "option", choices=[choice])
        except NotFoundError:
            await self.attempt(dropdown, "search_field")
            await self._deliver([TextEvent(text=before) if before else KeyEvent(key="Delete")])
            why = lacking.why.replace("The choices are", "Before a search for it, it listed")
            raise NotFoundError(why) from None

    async def _confirm_choice(self, option: Answer) -> None:
        same, began = same_element(option), self.surface.now()
        while effect := await self._effect(same):
            if effect.changed:
                return
            if not (await self.attempt(same, "is_offered", option=option.value)).value:
                return
            if self.surface.now() - began > _TOGGLE_PATIENCE:
                raise FailedError(f'"{option.label}" was clicked, but {option.target} ignored it')
            await self.surface.changed()


def _select_all(answer: Answer) -> list[InputEvent]:
    return chord_events(parse_chord(answer.select_all))


def _is_number(text: str) -> bool:
    try:
        return float(text) - float(text) == 0 and text.isascii() and "_" not in text
    except ValueError:
        return False
