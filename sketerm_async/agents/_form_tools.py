"""The tools of the keyboard and of forms. Their docstrings are what a model reads."""

import contextlib
import dataclasses

import anyio.to_thread
import msgspec

from .. import ActionResult, Node
from .._browser.base.faces import core_of
from .._wire.errors import AmbiguousMatchError, InvalidArgsError, ServerExitedError, SketermError
from .._wire.public import public
from ._answers import Mistake
from ._base import ToolsBase, element, ref_of, tool
from ._tabs import AgentTab
from ._view import subtree

_FIELDS = ("textbox", "searchbox", "combobox", "spinbutton", "slider", "colorpicker")
_CHOICES = ("combobox", "listbox")
_TOGGLES = ("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio")
_KEYS_FOR_SECRETS = ("enter", "tab", "shift+tab", "escape")
_MAX_FIELDS = 100
_HELD_CHARS = 400


@public
@dataclasses.dataclass
class FieldValue:
    """A field's ref and its new text, an option's text, or "true" or "false" for a checkbox."""

    ref: int
    value: str


class FormTools(ToolsBase):
    @tool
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
            result = await element(used, target).fill(text)
            return await self._entered(used, f"Filled [{target}].", {target: result}, submit)

    @tool
    async def fill_form(self, fields: list[FieldValue], tab: int | None = None) -> str:
        """Set several text fields, dropdowns and checkboxes, and show what changed.

        Args:
            fields: Each has a ref and a value: a text, an option's text, or "true" or "false".
            tab: Needed when several tabs are open.
        """
        wanted = _fields(fields)
        async with self._tabs.use(tab, acting=True) as used:
            nodes = await used.view.look()
            targets = [subtree(nodes, core_of(used.page).node_id(field.ref))[0] for field in wanted]
            results: dict[int | None, ActionResult] = {}
            for node, field in zip(targets, wanted, strict=True):
                try:
                    results[node.id] = await _set(used, node, field.value)
                except ServerExitedError:
                    raise
                except (SketermError, Mistake) as error:
                    why = error if isinstance(error, Mistake) else Mistake.from_error(error)
                    done = (
                        f"Error at [{node.id}], after {len(results)} were set; the rest were not."
                    )
                    lead = f"{done} {why.advice}"
                    return await self._entered(used, lead, results, False, why.page_text)
            return await self._entered(used, f"Set {len(results)} fields.", results, False)

    @tool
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
            if target is None and not any("focused" in n.states for n in await used.view.look()):
                done = "Typed, but no element had the focus."
            else:
                done = "Typed."
            result = await element(used, target).type(text)
            return await self._entered(used, done, {target: result}, submit)

    @tool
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
            await self._vault.fill(secret, used.page, target)
            return await self._acted(used, f"Filled [{target}] with the secret.")

    @tool
    async def press(self, key: str, ref: int | None = None, tab: int | None = None) -> str:
        """Press keys, and show what changed.

        Args:
            key: Such as Enter, Escape, AgentTab, ArrowDown or Control+a. Spaces separate several.
            ref: The element to press it in. By default, the one that has the focus.
            tab: Needed when several tabs are open.
        """
        async with self._tabs.use(tab, acting=True) as used:
            if str(key).lower() not in _KEYS_FOR_SECRETS:
                await self._vault.check_not_edited(used.view, ref)
                if len(str(key).split()) > 1:
                    # An earlier key may move the focus to the secret.
                    await self._vault.check_not_selectable(used.view)
            return await self._acted(used, "Pressed.", await element(used, ref).press(key))

    @tool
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
            result = await _choose(used, target, option)
            return await self._entered(used, f"Selected in [{target}].", {target: result}, False)

    @tool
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
            result = await element(used, target).upload(paths)
            # The picker was ours, and has been answered.
            result = msgspec.structs.replace(result, file_chooser=False)
            return await self._acted(used, f"Gave the files to [{target}].", result)

    async def _entered(
        self,
        tab: AgentTab,
        done: str,
        results: dict[int | None, ActionResult],
        submit: bool,
        *lines: str,
    ) -> str:
        held = [
            f'{f"[{ref}]" if ref else "it"} holds "{_excerpt(self._vault.mask(result.value))}"'
            for ref, result in results.items()
            if result.value is not None
        ]
        if held:
            done += " The page made something else of it."
        pressed = [await element(tab, None).press("Enter")] if submit else []
        return await self._acted(
            tab, done, *results.values(), *pressed, lines=[*lines, *held], typed=True
        )


def _excerpt(text: str) -> str:
    return text if len(text) <= _HELD_CHARS else f"{text[:_HELD_CHARS]}..."


def _fields(given: object) -> list[FieldValue]:
    """Frameworks hand over either the dataclass or its JSON."""
    with contextlib.suppress(msgspec.ValidationError, TypeError):
        fields = msgspec.convert(msgspec.to_builtins(given), list[FieldValue])
        if 0 < len(fields) <= _MAX_FIELDS:
            return fields
    raise Mistake(f'Give 1 to {_MAX_FIELDS} fields, each like {{"ref": 5, "value": "text"}}.')


async def _set(tab: AgentTab, node: Node, value: str) -> ActionResult:
    if node.role in _TOGGLES:
        if value.lower() not in ("true", "false"):
            raise Mistake('Its value must be "true" or "false".')
        return await element(tab, node.id).check(value.lower() == "true")
    if node.role == "listbox" or (node.role == "combobox" and "readonly" in node.states):
        return await _choose(tab, node.id, value)
    try:
        return await element(tab, node.id).fill(value)
    except InvalidArgsError:
        if node.role != "combobox":
            raise
    return await _choose(tab, node.id, value)


async def _choose(tab: AgentTab, ref: int, option: str | list[str]) -> ActionResult:
    try:
        return await element(tab, ref).select(option)
    except AmbiguousMatchError:
        # It is another option's value too, but a model sees only the texts.
        try:
            return await element(tab, ref).select(label=option)
        except AmbiguousMatchError:
            raise Mistake(
                "Several options have that text, and nothing was done. "
                "Click the dropdown and choose with browser_press."
            ) from None
