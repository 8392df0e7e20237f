"""While a person has the page: the engine's hook, and who is told of what it reports."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import anyio

from ..._wire.arguments.person import Deed, DeedArguments, Paste, PersonArguments
from ..._wire.codec import parse
from ..._wire.errors import SketermError
from ..._wire.page.dialogs import Dialog
from ..base.core import PageCore
from ..hooks.hook import Hook, Item, Scope
from .feed import Feed
from .offers import Offers
from .watcher import Watcher

# What follows a person's click or key within this time is taken to be their doing.
_GESTURE_SECONDS = 5.0
# A server may take a while to begin a download.
_DOWNLOAD_SECONDS = 60.0
_DEED_SECONDS = 10.0


class Presence:
    """Covers one page and its popups, from `run` until that is cancelled.

    The clipboard and files pass only to the watcher whose gesture came just before.
    """

    def __init__(
        self,
        root: PageCore,
        feed: Feed,
        offers: Offers,
        on_popup: Callable[[PageCore, PageCore], None],
        on_change: Callable[[], None],
    ) -> None:
        self.root = root
        self.dialogs: dict[int, Dialog | None] = {}
        self.scope = anyio.CancelScope()
        self.opened = anyio.Event()
        self._hook = Hook(Scope(root.browser, root), self._heard)
        self._feed, self._offers = feed, offers
        self._on_popup, self._on_change = on_popup, on_change
        self._actor: Watcher | None = None
        self._acted = -math.inf
        self._copies = 0
        self._copier: Watcher | None = None
        self._downloaders: dict[int, Watcher | None] = {}

    async def run(self) -> None:
        try:
            with self.scope, contextlib.suppress(SketermError):
                async with self._hook.opened(PersonArguments()):
                    self.opened.set()
                    await anyio.sleep_forever()
        finally:
            self.opened.set()

    def note_gesture(self, watcher: Watcher) -> None:
        self._actor, self._acted = watcher, anyio.current_time()

    async def do(
        self, page: PageCore, deed: Deed | None = None, events: list[Any] | None = None
    ) -> None:
        await self.opened.wait()
        if isinstance(deed, Paste) and self._copier is not self._actor:
            # A reloaded or a second tab was never told of that copy, and has its own clipboard.
            deed = Paste(deed.text, max(deed.copies, self._copies))
        arguments = DeedArguments(token=self._hook.token, deed=deed, events=events)
        await page.call(arguments, timeout=_DEED_SECONDS, ordered=False)

    def _actor_within(self, seconds: float) -> Watcher | None:
        return self._actor if anyio.current_time() < self._acted + seconds else None

    def _heard(self, item: Item) -> None:
        if self.scope.cancel_called:
            return
        match item["kind"]:
            case "popup":
                self._on_popup(self._hook.page_of(item, "popup"), self._hook.page_of(item))
            case "dialog":
                self.dialogs[item["page"]] = item["dialog"] and parse(item["dialog"], Dialog)
                self._on_change()
            case "load":
                self._on_change()
            case "download":
                self._downloaded(item["number"], item["download"])
            case _:
                actor = self._actor_within(_GESTURE_SECONDS)
                if item["kind"] == "copied":
                    self._copies, self._copier = item["number"], actor
                if actor:
                    actor.tell({k: v for k, v in item.items() if not k.startswith("page")})

    def _downloaded(self, number: int, download: dict[str, Any]) -> None:
        """One that they did not ask for is only listed, for them to click."""
        self._downloaders.setdefault(number, self._actor_within(_DOWNLOAD_SECONDS))
        offer = self._offers.update(number, download)
        self._feed.update(downloads=self._offers.listed())
        if (offer.ticket or offer.problem) and (watcher := self._downloaders.pop(number)):
            watcher.tell({"kind": "download", "ticket": offer.ticket})
