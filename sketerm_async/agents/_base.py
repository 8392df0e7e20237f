"""What all the tools stand on: their tabs, and how an action or a load is answered."""

import contextlib
import dataclasses
import inspect
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence

import anyio

from .. import ActionResult, Locator, NetworkPolicy, Node, Outcome, Page
from .._browser.base.faces import core_of
from .._browser.input.element.base import steps_of
from .._browser.input.popups_dialogs import answering_dialogs
from .._wire.errors import NavigationError, SketermError, SketermTimeoutError
from .._wire.input.commands import Point
from .._wire.tree.writer import is_interactive
from ._activity import THREW
from ._answers import Answer, Answers, Mistake
from ._calls import CURRENT, ToolCall
from ._files import FileFolder
from ._looks import changed_looks, watch_looks
from ._pictures import layout_of
from ._replay.recording import Action, Recording
from ._secrets import Vault
from ._tabs import AgentTab, AgentTabs
from ._view import UNCHANGED, the_one_named

Approve = Callable[[ToolCall], Awaitable[bool] | bool]

# What our own words and the fence leave of an answer.
OVERHEAD = 500
# A model would rather hear of a disabled or covered target than wait for it.
PATIENCE = 3.0
# With the quiet that a look waits for, this outlasts the usual delay before suggestions.
_REACTION_MS = 250
_TYPING_MS = 400
_SLOW_SECONDS = 1
_LATE_LOAD_SECONDS = 5
_ADDRESS_CHARS = 200
# Not a drag, whose end may go by where in the element it began.
_BY_POINTER = ("browser_click", "browser_hover")


@dataclasses.dataclass
class _Draft:
    """An action's answer as it grows: our own words, the page's lines, and the latest tree."""

    words: list[str]
    lines: list[str]
    is_surprise: bool
    nodes: Sequence[Node] = ()

    def say(self, words: str, *, is_surprise: bool = True) -> None:
        if words:
            self.words.append(words)
            self.is_surprise |= is_surprise


class ToolsBase:
    _policy: NetworkPolicy
    _vault: Vault
    _answers: Answers
    _tabs: AgentTabs
    _files: FileFolder | None
    _room: int
    _action_chars: int
    _recording: Recording
    _approver: Approve | None

    async def _approve(self, url: str, target: str = "") -> None:
        if self._approver is None:
            return
        verdict = self._approver(dataclasses.replace(CURRENT.get(), url=url, target=target))
        if not (await verdict if inspect.isawaitable(verdict) else verdict):
            raise Mistake("The owner did not approve this, and nothing was done. Do not repeat it.")

    @contextlib.asynccontextmanager
    async def _action(
        self, tab: AgentTab, *refs: int | None, point: Point | None = None, keys: bool = False
    ) -> AsyncIterator[Action]:
        """Around what acts on `refs`, on a `point`, or with `keys` on what has the focus."""
        page, wanted = tab.page, [ref for ref in refs if ref is not None]
        nodes = tab.view.latest
        if self._approver or keys or not {node.id for node in nodes}.issuperset(wanted):
            with contextlib.suppress(NavigationError):
                nodes = await tab.view.look(inspect=bool(self._approver or wanted))
        if self._approver:
            meant = wanted + await _implied(page, nodes, point, keys and not wanted)
            targets = (f'{node.role} "{node.name}"' for node in nodes if node.id in meant)
            await self._approve(page.url, ", ".join(targets))
        action = Action(self._recording.named(page), page.url, nodes, dialog=tab.dialog)
        tab.dialog = None
        await self._recording.catch_up(action)
        for ref in wanted:
            await action.name(ref, by_pointer=CURRENT.get().name in _BY_POINTER)
        await watch_looks(page)
        async with contextlib.AsyncExitStack() as armed:
            if action.dialog:
                await armed.enter_async_context(answering_dialogs(core_of(page), *action.dialog))
            yield action

    async def _arrived(self, tab: AgentTab, action: Action) -> Answer:
        outcome = describe_load(tab.page)
        nodes = await tab.view.look(settle=True)
        await self._recording.add(action, nodes=nodes)
        activity, lines = await tab.activity.tell(errors=False)
        lead = f"{outcome} {activity} {await self._tabs.adopt_popups()}"
        note, text = tab.view.overview(nodes, self._room)
        return self._report(tab, lead, note, "\n".join([*lines, text]), data=nodes)

    async def _acted(
        self,
        tab: AgentTab,
        action: Action,
        done: str,
        *results: ActionResult,
        lines: Sequence[str] = (),
        typed: bool = False,
        moves: bool = False,
        scrolled: bool = False,
    ) -> Answer:
        """The answer to an action that has happened, whatever goes wrong from here on."""
        dialogs = [dialog for result in results for dialog in result.dialogs]
        told = [f"{d.type} ({'OK' if d.accepted else 'Cancel'}): {d.message}" for d in dialogs]
        draft = _Draft([done], [*lines, *told], is_surprise=bool(lines))
        downloads = tab.activity.downloads
        try:
            has_news = await _await_effects(tab, draft, results, typed=typed)
            is_still = not (scrolled or tab.view.differs(draft.nodes, focus=False))
            note, text = tab.view.changes(draft.nodes, self._action_chars - OVERHEAD, moves=moves)
            if is_still:
                note, text = await self._with_looks(tab, note, text)
                draft.is_surprise |= note == UNCHANGED and not (typed or has_news or dialogs)
            note = "No new elements." if scrolled and not text else note
        except (SketermError, Mistake) as error:
            mistake, draft.is_surprise = Mistake.of(error), True
            note, text = f"Afterwards: {mistake.advice}", mistake.page_text
        await self._recording.add(
            action, results, draft.nodes, downloads=tab.activity.downloads > downloads, moves=moves
        )
        await self._tell_windows(draft, action, results)
        lead = " ".join(draft.words)
        answer = self._report(tab, lead, note, "\n".join([*draft.lines, text]), self._action_chars)
        answer.outcome, answer.notes = f"{lead} {note * (not text)}".strip(), draft.lines
        answer.is_surprise = draft.is_surprise
        return answer

    async def _tell_windows(
        self, draft: _Draft, action: Action, results: Sequence[ActionResult]
    ) -> None:
        """Add the dialogs, file pickers and tabs that an action has opened."""
        if dialogs := [dialog for result in results for dialog in result.dialogs]:
            draft.say("The page showed a dialog.", is_surprise=not action.dialog)
            if not action.dialog and not all(dialog.accepted for dialog in dialogs):
                draft.say("To answer OK, call browser_dialog and then repeat the action.")
        if any(result.file_chooser for result in results):
            advice = "use browser_upload on the same element."
            advice = advice if self._files else "the owner has given no files to upload."
            draft.say(f"It opened a file picker: {advice}")
        draft.say(await self._tabs.adopt_popups(p for each in results for p in each.popups))

    async def _with_looks(self, tab: AgentTab, note: str, text: str) -> tuple[str, str]:
        """For an action that moved at most the focus in the tree."""
        looks = await changed_looks(tab.page)
        if looks and self._vault.secrets:
            # A part of a secret would get past the mask.
            looks = [re.sub("(?s)^selected: .*", "the selection changed", each) for each in looks]
        if looks:
            shown = map(tab.activity.short, looks)
            return "Its look changed:" if not text else note, "\n".join([*shown, text])
        if looks is None and not text:
            return "The tree is the same. Only a screenshot shows what is drawn.", ""
        return note, text

    def _report(
        self,
        tab: AgentTab,
        lead: str,
        note: str,
        text: str,
        limit: int | None = None,
        *,
        data: object = None,
    ) -> Answer:
        page = tab.page
        loading = "The page is still loading." * page.is_loading
        if page.url != tab.reported_url:
            tab.reported_url = page.url
            # A tree starts with the title.
            titled = not note.startswith("This is a new page") and '] document "' not in text[:400]
            text = f"{self._whereabouts(page, titled=titled)}\n{text}"
        words = f"Tab {tab.number}. {lead} {loading} {note}".split()
        return self._answers.write(" ".join(words), text, limit, data=data)

    def _whereabouts(self, page: Page, *, titled: bool = True) -> str:
        # Masked first: what is left of a secret after a cut would not be recognised.
        texts = (
            " ".join(self._vault.mask(text).split()) for text in (page.url, page.title * titled)
        )
        return " ".join(
            text if len(text) <= _ADDRESS_CHARS else f"{text[:_ADDRESS_CHARS]}..." for text in texts
        ).strip()


async def _await_effects(
    tab: AgentTab, draft: _Draft, results: Sequence[ActionResult], *, typed: bool
) -> bool:
    """Let the page react, and add what it did. True if that includes a download or an error."""
    reaction_ms = _TYPING_MS if typed else _REACTION_MS
    if any(each.navigation and each.navigation.outcome is not Outcome.DOWNLOAD for each in results):
        draft.say(describe_load(tab.page))
        reaction_ms = 0
    began = anyio.current_time()
    draft.nodes = await tab.view.look(settle=True, reaction_ms=reaction_ms)
    if anyio.current_time() - began > _SLOW_SECONDS and await tab.activity.is_sending():
        draft.say("The server has not answered yet: see browser_wait.")
    activity, lines = await tab.activity.tell()
    if tab.page.is_loading and reaction_ms:
        # A script began this load, some time after the action.
        with contextlib.suppress(SketermTimeoutError):
            await tab.page.wait_for(state="load", timeout=_LATE_LOAD_SECONDS)
        draft.nodes = await tab.view.look(settle=True)
    draft.say(activity, is_surprise=THREW in activity)
    draft.lines += lines
    return bool(lines)


async def _implied(page: Page, nodes: Sequence[Node], point: Point | None, keys: bool) -> list[int]:
    """The control under `point`, or the one that gets the keys."""
    if point is None:
        return [node.id for node in nodes if keys and "focused" in node.states]
    boxes = (await layout_of(page, [node.id for node in nodes if is_interactive(node)])).boxes
    x, y = point
    return [ref for ref, box in boxes.items() if box[0] <= x <= box[2] and box[1] <= y <= box[3]]


def given_text(what: str, text: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise Mistake(f"The {what} must not be empty.")
    return text


async def ref_of(
    tab: AgentTab, ref: int | None, name: str | None, roles: Collection[str] | None = None
) -> int:
    if ref is not None:
        return core_of(tab.page).node_id(ref)
    if not name or not name.strip():
        raise Mistake("Give the element's ref or its name.")
    return the_one_named(await tab.view.look(), name, roles).id


def element(tab: AgentTab, ref: int | None) -> Locator:
    """The element with `ref` or, with none, the window."""
    steps = () if ref is None else steps_of(tab.page.locator(ref))
    return Locator(tab.page, steps, patience=PATIENCE, wait_until=tab.wait_until)


def describe_load(page: Page) -> str:
    """What to say of the last load. Raises `Mistake` if it gave no page."""
    load = page.navigation
    if load.outcome is Outcome.BLOCKED:
        advice = "The owner's policy forbids that address. Do not try it again."
        raise Mistake(advice, f"{load.blocked_reason}: {load.url}")
    if load.outcome in (Outcome.NETWORK_ERROR, Outcome.ABORTED, Outcome.PENDING):
        advice = "The page did not load. Check the address, or try again later."
        if (load.error or "").startswith(("net::ERR_CERT", "net::ERR_SSL", "net::ERR_BAD_SSL")):
            advice = (
                "The page did not load, as the site's certificate or encryption is not valid. "
                "Trying again will not help; tell the owner."
            )
        raise Mistake(advice, f"{load.error or load.outcome}: {load.url}")
    status = [f"The server answered {load.status}."] * (load.outcome is Outcome.HTTP_ERROR)
    # These are a fixed set of our own sentences.
    return " ".join([*status, *(f"Warning: {warning}." for warning in load.warnings)])
