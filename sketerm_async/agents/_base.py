"""What all the tools stand on: their tabs, and how an action or a load is answered."""

import functools
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, ParamSpec, TypeVar

from .. import ActionResult, Locator, NetworkPolicy, Outcome, Page
from .._browser.base.faces import core_of
from .._browser.input.locator import steps_of
from .._wire.errors import ServerExitedError, SketermError
from ._answers import Answers, Mistake
from ._files import FileFolder
from ._secrets import Vault
from ._tabs import AgentTab, AgentTabs
from ._view import the_one_named

P = ParamSpec("P")
T = TypeVar("T")

# What our own words and the fence leave of an answer.
OVERHEAD = 500
# A model would rather hear of a disabled or covered target than wait for it.
PATIENCE = 3.0
# With the quiet that a look waits for, this outlasts the usual delay before suggestions.
_REACTION_MS = 250
_TYPING_MS = 400
_ADDRESS_CHARS = 200


def tool(method: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T | str]]:
    """Turn whatever a model can put right into an answer."""

    @functools.wraps(method)
    async def answering(*args: P.args, **kwargs: P.kwargs) -> T | str:
        try:
            return await method(*args, **kwargs)
        except ServerExitedError:
            raise
        except SketermError as error:
            mistake = Mistake.from_error(error)
        except Mistake as error:
            mistake = error
        toolset: Any = args[0]
        return str(toolset._answers.write(f"Error. {mistake.advice}", mistake.page_text))

    return answering


class ToolsBase:
    _policy: NetworkPolicy
    _vault: Vault
    _answers: Answers
    _tabs: AgentTabs
    _files: FileFolder | None
    _room: int
    _action_chars: int

    async def _arrived(self, tab: AgentTab) -> str:
        outcome = describe_load(tab.page)
        nodes = await tab.view.look(settle=True)
        activity, lines = await tab.activity.tell(errors=False)
        lead = f"{outcome} {activity} {await self._tabs.adopt_popups()}"
        note, text = tab.view.overview(nodes, self._room)
        return self._report(tab, lead, note, "\n".join([*lines, text]))

    async def _acted(
        self,
        tab: AgentTab,
        done: str,
        *results: ActionResult,
        lines: Sequence[str] = (),
        typed: bool = False,
        moves: bool = False,
        scrolled: bool = False,
    ) -> str:
        """The answer to an action that has happened, whatever goes wrong from here on."""
        dialogs = [
            f"{dialog.type} ({'OK' if dialog.accepted else 'Cancel'}): {dialog.message}"
            for result in results
            for dialog in result.dialogs
        ]
        words, lines = [done], [*lines, *dialogs]
        try:
            loads = [each.navigation for each in results if each.navigation]
            reaction_ms = _TYPING_MS if typed else _REACTION_MS
            if any(load.outcome is not Outcome.DOWNLOAD for load in loads):
                words.append(describe_load(tab.page))
                reaction_ms = 0
            nodes = await tab.view.look(settle=True, reaction_ms=reaction_ms)
            activity, more = await tab.activity.tell()
            words.append(activity)
            lines += more
            note, text = tab.view.changes(nodes, self._action_chars - OVERHEAD, moves=moves)
            note = "No new elements." if scrolled and not text else note
        except (SketermError, Mistake) as error:
            mistake = error if isinstance(error, Mistake) else Mistake.from_error(error)
            note, text = f"Afterwards: {mistake.advice}", mistake.page_text
        if dialogs:
            words.append("The page showed a dialog.")
        if any(result.file_chooser for result in results):
            words.append("It opened a file picker:")
            words.append(
                "use browser_upload on the same element."
                if self._files
                else "the owner has given no files to upload."
            )
        words.append(await self._tabs.adopt_popups(p for each in results for p in each.popups))
        text = "\n".join([*lines, text])
        return self._report(tab, " ".join(words), note, text, self._action_chars)

    def _report(
        self, tab: AgentTab, lead: str, note: str, text: str, limit: int | None = None
    ) -> str:
        page = tab.page
        loading = "The page is still loading." * page.is_loading
        if page.url != tab.reported_url:
            tab.reported_url = page.url
            # A tree starts with the title.
            titled = not note.startswith("This is a new page") and '] document "' not in text[:400]
            text = f"{self._whereabouts(page, titled=titled)}\n{text}"
        words = f"Tab {tab.number}. {lead} {loading} {note}".split()
        return self._answers.write(" ".join(words), text, limit)

    def _whereabouts(self, page: Page, *, titled: bool = True) -> str:
        # Masked first: what is left of a secret after a cut would not be recognised.
        texts = (
            " ".join(self._vault.mask(text).split()) for text in (page.url, page.title * titled)
        )
        return " ".join(
            text if len(text) <= _ADDRESS_CHARS else f"{text[:_ADDRESS_CHARS]}..." for text in texts
        ).strip()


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
