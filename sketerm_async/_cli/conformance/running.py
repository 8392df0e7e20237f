"""Running the checks on one browser, for a report that is fit to be shared."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import anyio

from ... import Browser, SketermError, UnavailableError
from ..._browser.base.faces import core_of
from ..._wire.secrets.redaction import Redactor
from .checks import CHECKS, Check, Deviation, Trial
from .schemas import differences

_CHECK_SECONDS = 20.0


class Finding(NamedTuple):
    """A `problem` stops pages from being read, or is a wrong answer. A `note` costs one feature."""

    name: str
    state: Literal["ok", "note", "problem"]
    detail: str
    fix: str | None = None


async def conformance(browser: Browser, origin: str) -> AsyncIterator[Finding]:
    """`origin` serves the pages of `site.py`."""
    server = browser.session.server_info
    yield Finding("Server", "ok", f"{server.name} {server.version}")
    with tempfile.TemporaryDirectory() as folder, _arguments_sent(browser) as sent:
        for check in CHECKS:
            finding = await _outcome(check, Trial(browser, origin, Path(folder)))
            yield finding._replace(detail=shareable(finding.detail))
    try:
        faults = list(differences(await browser.session.list_tools(), sent))
    except SketermError as error:
        faults = [shareable(error.message)]
    for fault in faults:
        yield Finding("Tool list", "problem", fault)
    if not faults:
        yield Finding("Tool list", "ok", "it has all that we send and expect")


def shareable(text: str) -> str:
    """With no secret, and no name of this machine's user."""
    return Redactor().text(" ".join(text.split())).replace(str(Path.home()), "~")


async def _outcome(check: Check, trial: Trial) -> Finding:
    name, started = check.__doc__ or "", anyio.current_time()
    with anyio.move_on_after(_CHECK_SECONDS):
        try:
            await check(trial)
        except Deviation as error:
            return Finding(name, "problem", str(error))
        except SketermError as error:
            # What a server says it lacks is no deviation.
            is_lacking = type(error) is UnavailableError and not error.retryable
            detail = f"{type(error).__name__}: {error.message}"
            return Finding(name, "note" if is_lacking else "problem", detail)
        except LookupError as error:
            return Finding(name, "problem", f"an answer lacks something: {error!r}")
        return Finding(name, "ok", f"{anyio.current_time() - started:.1f} s")
    return Finding(name, "problem", f"it did not end in {_CHECK_SECONDS:g} s")


@contextlib.contextmanager
def _arguments_sent(browser: Browser) -> Iterator[dict[str, set[str]]]:
    sent: dict[str, set[str]] = defaultdict(set)

    def note(tool: str, arguments: dict[str, Any]) -> None:
        sent[tool] |= arguments.keys()

    backend = core_of(browser).backend
    backend.on_call = note
    try:
        yield sent
    finally:
        backend.on_call = None
