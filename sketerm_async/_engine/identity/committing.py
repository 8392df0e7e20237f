"""Flushing a profile's local storage to disk.

Chromium writes that storage seconds late, and exits without waiting for the write. DevTools has no
command to flush. But a commit takes in the changes of every origin, clearing an open origin commits
at once, and clearing one that is not open is answered by the database, after all that was queued
there.
"""

from .. import cdp
from ..chromium.devtools import Session
from ..core.identity import Identity
from .storage import blank_page, run_at

# Chromium loads nothing from this port, so no site has storage at either.
_OPENED, _UNOPENED = "http://127.0.0.1:1", "http://127.0.0.2:1"


async def commit_local_storage(identity: Identity) -> None:
    """Return once all that its pages have stored so far is in the profile's files."""
    async with blank_page(identity) as page:
        await run_at(page, _OPENED, "localStorage.changed = 1")
        # A clearing can overtake that write, and then has nothing to commit.
        while await _holds_any(page):
            await _clear(page, _OPENED)
        await _clear(page, _UNOPENED)


async def _holds_any(page: Session) -> bool:
    reply = await page.send(cdp.Runtime.Evaluate(expression="localStorage.length"))
    return bool(reply.result.value)


async def _clear(page: Session, origin: str) -> None:
    await page.send(cdp.Storage.ClearDataForOrigin(origin=origin, storage_types="local_storage"))
