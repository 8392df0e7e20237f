"""The tools of the keyboard and of forms. Their docstrings are what a model reads."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence

import anyio.to_thread
import msgspec

from .. import ActionResult, Node
from .._browser.base.faces import core_of
from .._wire.errors import AmbiguousMatchError, InvalidArgsError, ServerExitedError, SketermError
from .._wire.public import public
from ._answers import Answer, Mistake
from ._base import ToolsBase, element, ref_of
from ._calls import tool
from ._replay.naming import Code, literal
from ._replay.recording import Action, from_environment
from ._tabs import AgentTab
from ._view import subtree

_FIELDS = ("textbox", "searchbox", "combobox", "spinbutton", "slider", "colorpicker")
_CHOICES = ("combobox", "listbox")
_TOGGLES = ("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio")
_KEYS_FOR_SECRETS = ("enter", "tab", "shift+tab", "escape")
_AS_IN_HINTS = str.maketrans("<>", "‹›")
_MAX_FIELDS = 100
_HELD_CHARS = 400


@public
@dataclasses.dataclass
class FieldValue:
    """A field's ref and its new text, an option's text, or "true" or "false" for a checkbox."""

    ref: int
    value: str


class FormTools(ToolsBase):
    @tool("changes")
    async def fill(
        self,
        text: str,
        ref: int | None = None,
        name: str | None = None,
        submit: bool = False,
        tab: int | None = None,
    ) -> str:
        """Replace the text of a field or an editor, and show what changed.

        Args:
            text: The new text. A date is YYYY-MM-DD.
            ref: The field's ref.
            name: The field's name, in place of a ref.
            submit: Press Enter afterwards.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            target = await ref_of(used, ref, name, _FIELDS)
            async with self._action(used, target) as action:
                results = {target: await _fill(used, action, target, text)}
                pressed = await _submit(used, action, submit)
            return await self._entered(used, action, f"Filled [{target}].", results, *pressed)

    @tool("changes")
    async def fill_form(self, fields: list[FieldValue], tab: int | None = None) -> str:
        """Set several text fields, dropdowns and checkboxes, and show what changed.

        Args:
            fields: Each has a ref and a value: a text, an option's text, or "true" or "false".
            tab: Needed when several tabs are open.
        """
        wanted = _fields(fields)
        async with self._tabs.use(tab, acting=True) as used:
            nodes = await used.view.look(inspect=False)
            targets = [subtree(nodes, core_of(used.page).node_id(field.ref))[0] for field in wanted]
            results: dict[int, ActionResult] = {}
            failure = None
            async with self._action(used, *(node.id for node in targets)) as action:
                try:
                    for node, field in zip(targets, wanted, strict=True):
                        results[node.id] = await _set(used, action, node, field.value)
                except ServerExitedError:
                    raise
                except (SketermError, Mistake) as error:
                    failure = Mistake.of(error)
            if failure is None:
                return await self._entered(used, action, f"Set {len(results)} fields.", results)
            done = f"Error at [{node.id}], after {len(results)} were set; the rest were not."
            lead, lines = f"{done} {failure.advice}", [failure.page_text]
            answer = await self._entered(used, action, lead, results, lines=lines)
            answer.is_error = True
            return answer

    @tool("changes")
    async def type(
        self,
        text: str,
        ref: int | None = None,
        name: str | None = None,
        submit: bool = False,
        tab: int | None = None,
    ) -> str:
        """Type key by key, after what is there: for suggestions, masks and terminals.

        Args:
            text: What to type.
            ref: The element to type in. By default, the one that has the focus.
            name: The field's name, in place of a ref.
            submit: Press Enter afterwards.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            target = await ref_of(used, ref, name, _FIELDS) if ref is not None or name else None
            await self._vault.check_not_edited(used.view, target)
            if self._vault.secrets and "\t" in text:
                raise Mistake("Type in one field at a time, without Tab.")
            async with self._action(used, target, keys=target is None) as action:
                has_focus = target or any("focused" in node.states for node in action.nodes)
                result = await element(used, target).type(text)
                method = "type" if target else 'locator(":focus").type'
                action.did(target, method, action.text_for(target, text))
                pressed = await _submit(used, action, submit)
            done = "Typed." if has_focus else "Typed, but no element had the focus."
            return await self._entered(used, action, done, {target or 0: result}, *pressed)

    @tool("changes")
    async def fill_secret(
        self, secret: str, ref: int | None = None, name: str | None = None, tab: int | None = None
    ) -> str:
        """Fill a field with one of the owner's secrets, such as a password. You never see it.

        Args:
            secret: The secret's name.
            ref: The field's ref.
            name: The field's name, in place of a ref.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            target = await ref_of(used, ref, name, _FIELDS)
            async with self._action(used, target) as action:
                await self._vault.fill(secret, used.page, target)
            action.did(target, "fill", from_environment(secret), secret=True)
            return await self._acted(used, action, f"Filled [{target}] with the secret.")

    @tool("changes")
    async def press(self, key: str, ref: int | None = None, tab: int | None = None) -> str:
        """Press keys, and show what changed.

        Args:
            key: Such as Enter, Escape, Tab, ArrowDown or Control+a. Spaces separate several.
            ref: The element to press it in. By default, the one that has the focus.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            if str(key).lower() not in _KEYS_FOR_SECRETS:
                await self._vault.check_not_edited(used.view, ref)
                if len(str(key).split()) > 1:
                    # An earlier key may move the focus to the secret.
                    await self._vault.check_not_selectable(used.view)
            async with self._action(used, ref, keys=ref is None) as action:
                result = await element(used, ref).press(key)
            action.did(ref, "press", key)
            return await self._acted(used, action, "Pressed.", result)

    @tool("changes")
    async def select(
        self,
        option: str | list[str],
        ref: int | None = None,
        name: str | None = None,
        tab: int | None = None,
    ) -> str:
        """Choose an option in a dropdown or list box, and show what changed.

        Args:
            option: The option's text, or a list of them where several can be chosen.
            ref: The dropdown's ref.
            name: The dropdown's name, in place of a ref.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            target = await ref_of(used, ref, name, _CHOICES)
            async with self._action(used, target) as action:
                result = await _choose(used, action, target, option)
            return await self._entered(
                used, action, f"Selected that in [{target}].", {target: result}
            )

    @tool("changes")
    async def upload(
        self,
        files: list[str],
        ref: int | None = None,
        name: str | None = None,
        tab: int | None = None,
    ) -> str:
        """Give files from the owner's folder, which has your downloads too, to a page.

        Args:
            files: Their names in the folder. An empty list shows what is there.
            ref: A file field, a button that opens a file picker, or a place to drop files on.
            name: That element's name, in place of a ref.
            tab: Needed when several tabs are open.
        """
        if self._files is None:
            raise Mistake("The owner has given no files to upload.")
        if not files:
            listing = await anyio.to_thread.run_sync(self._files.listing)
            return self._answers.write("Nothing was uploaded. The folder has these.", listing)
        async with self._tabs.use(tab, acting=True) as used:
            names = [files] if isinstance(files, str) else files
            paths = await anyio.to_thread.run_sync(self._files.find, names)
            target = await ref_of(used, ref, name)
            async with self._action(used, target) as action:
                result = await element(used, target).upload(paths)
            action.did(target, "upload", [Code(f"FILES / {literal(name)}") for name in names])
            # The picker was ours, and has been answered.
            result = msgspec.structs.replace(result, file_chooser=False)
            return await self._acted(used, action, f"Gave the files to [{target}].", result)

    async def _entered(
        self,
        tab: AgentTab,
        action: Action,
        done: str,
        results: Mapping[int, ActionResult],
        *pressed: ActionResult,
        lines: Sequence[str] = (),
    ) -> Answer:
        held = [
            f'{f"[{ref}]" if ref else "it"} holds "{_excerpt(self._vault.mask(result.value))}"'
            for ref, result in results.items()
            if result.value is not None
        ]
        if held:
            done += " The page made something else of it."
        return await self._acted(
            tab, action, done, *results.values(), *pressed, lines=[*lines, *held], typed=True
        )


async def _submit(tab: AgentTab, action: Action, is_wanted: bool) -> list[ActionResult]:
    if not is_wanted:
        return []
    result = await element(tab, None).press("Enter")
    action.did(None, "press", "Enter")
    return [result]


def _excerpt(text: str) -> str:
    return text if len(text) <= _HELD_CHARS else f"{text[:_HELD_CHARS]}..."


def _fields(given: object) -> list[FieldValue]:
    """Frameworks hand over either the dataclass or its JSON."""
    with contextlib.suppress(msgspec.ValidationError, TypeError):
        fields = msgspec.convert(msgspec.to_builtins(given), list[FieldValue])
        if 0 < len(fields) <= _MAX_FIELDS:
            return fields
    raise Mistake(f'Give 1 to {_MAX_FIELDS} fields, each like {{"ref": 5, "value": "text"}}.')


async def _set(tab: AgentTab, action: Action, node: Node, value: str) -> ActionResult:
    if node.role in _TOGGLES:
        if value.lower() not in ("true", "false"):
            raise Mistake('Its value must be "true" or "false".')
        result = await element(tab, node.id).check(is_on := value.lower() == "true")
        action.did(node.id, "check" if is_on else "uncheck")
        return result
    if node.role == "listbox" or (node.role == "combobox" and "readonly" in node.states):
        return await _choose(tab, action, node.id, value)
    try:
        return await _fill(tab, action, node.id, value)
    except InvalidArgsError:
        if node.role != "combobox":
            raise
    return await _choose(tab, action, node.id, value)


async def _fill(tab: AgentTab, action: Action, ref: int, text: str) -> ActionResult:
    result = await element(tab, ref).fill(text)
    action.did(ref, "fill", action.text_for(ref, text))
    return result


async def _choose(tab: AgentTab, action: Action, ref: int, option: str | list[str]) -> ActionResult:
    # A hint cannot hold angle brackets, so that is how the model has seen them.
    shown = {node.name.translate(_AS_IN_HINTS): node.name for node in action.nodes}
    shown |= {node.name: node.name for node in action.nodes}
    option = (
        shown.get(option, option) if isinstance(option, str) else [shown.get(o, o) for o in option]
    )
    try:
        result = await element(tab, ref).select(option)
        action.did(ref, "select", option)
    except AmbiguousMatchError:
        # It is another option's value too, but a model sees only the texts.
        try:
            result = await element(tab, ref).select(label=option)
        except AmbiguousMatchError:
            raise Mistake(
                "Several options have that text, and nothing was done. "
                "Click the dropdown and choose with browser_press."
            ) from None
        action.did(ref, "select", label=option)
    return result
