"""A session: one toolset behind a control file, until it is stopped or has long been idle."""

import contextlib
import io
import os
from collections.abc import Callable
from typing import Any

import anyio
import anyio.abc
import click
import msgspec

from ... import Viewer
from ..._browser.base.faces import core_of
from ..._live import control_file, protocol
from ..._live.server import serve_at
from ..._wire.credentials import text_without_credentials
from ..._wire.errors import InvalidArgsError, ServerExitedError, SketermError
from ..._wire.tree.nodes import Node
from ...agents import BrowserTools
from ...agents._answers import Answer, Mistake
from ...agents._tools import parts_of
from ..output import json_line, terminal_safe
from .forwarding import ACTIONS, CommandLine, control_path
from .settings import open_toolset
from .subcommands import Wish, parse, respell

_IDLE_SECONDS = 1800.0
_WATCH_SECONDS = 1.0
_NEEDS = {"upload": "--files-dir", "fill_secret": "--secret", "evaluate": "--allow-scripts"}

Reply = tuple[int, str, str]


async def run_session(first: Wish, announce: Callable[[], None]) -> None:
    """`first` is the call that started it, and that its caller sends once `announce` has run."""
    path = control_path(first.session)
    descriptor, ending = control_file.plan(path), anyio.Event()
    with contextlib.ExitStack() as files:
        async with open_toolset(first.settings) as toolset, anyio.create_task_group() as tasks:
            try:
                session = Session(toolset, first, tasks, ending)
                await tasks.start(
                    serve_at, path, descriptor, session.perform, ending, files, ACTIONS
                )
                announce()
                while not (ending.is_set() or session.is_idle() or not path.exists()):
                    with anyio.move_on_after(_WATCH_SECONDS):
                        await ending.wait()
            finally:
                ending.set()
                tasks.cancel_scope.cancel()


class Session:
    def __init__(
        self, toolset: BrowserTools, first: Wish, tasks: anyio.abc.TaskGroup, ending: anyio.Event
    ) -> None:
        self._toolset, self._tasks, self._ending = toolset, tasks, ending
        self._name, self._settings = first.session, first.settings
        self._parts = parts_of(toolset)
        self._parts.answers.spell = respell
        self._viewer: Viewer | None = None
        self._used = anyio.current_time()
        self._is_busy = self._has_had_a_tab = False

    def is_idle(self) -> bool:
        if self._is_busy or (self._viewer and core_of(self._viewer).feed.watchers):
            self._used = anyio.current_time()
        return bool(anyio.current_time() - self._used > self._settings.get("idle", _IDLE_SECONDS))

    async def perform(self, action: protocol.Action) -> object:
        if not isinstance(action, CommandLine):
            return [self._parts.answers.mask(tab.page.url) for tab in self._parts.tabs.all()]
        self._is_busy = True
        try:
            return await self._reply(action)
        finally:
            self._is_busy, self._used = False, anyio.current_time()
            self._has_had_a_tab |= bool(self._parts.tabs.all())
            if not self._has_had_a_tab:
                # So that the next try can give other flags.
                self._ending.set()

    async def _reply(self, line: CommandLine) -> Reply:
        try:
            with contextlib.chdir(line.cwd):
                wish = parse(line.words)
            self._check_settings(wish)
            answer = await self._answer(wish)
        except click.UsageError as error:
            error.show(usage := io.StringIO())
            return 2, "", terminal_safe(text_without_credentials(usage.getvalue()))
        except InvalidArgsError as error:
            return 2, "", terminal_safe(f"sketerm-async: {error.message}\n")
        except ServerExitedError:
            self._ending.set()
            return 1, "", "sketerm-async: the browser has died, and the session has ended\n"
        except (SketermError, Mistake) as error:
            answer = self._parts.answers.refuse(Mistake.of(error))
        text = json_line(_as_data(answer)) if wish.as_json else terminal_safe(answer)
        return int(answer.is_error), text.removesuffix("\n") + "\n", ""

    def _check_settings(self, wish: Wish) -> None:
        """A flag that was passed over could be one that the caller relies on for safety."""
        for name, value in wish.settings.items():
            own = self._settings.get(name)
            is_part = isinstance(value, dict) and all((own or {}).get(k) == value[k] for k in value)
            if value != own and not is_part:
                flag = min(value) if isinstance(value, dict) else name
                raise InvalidArgsError(
                    f"session {self._name} was started with another --{flag.replace('_', '-')}. "
                    "Stop it first, or give another --session."
                )

    async def _answer(self, wish: Wish) -> Answer:
        if wish.name == "script":
            answer = Answer(source := self._toolset.script())
            answer.data = source
            return answer
        if wish.name == "view":
            return await self._view()
        for declared in self._parts.declarations:
            if declared.name == f"browser_{wish.name}":
                found: Answer = await declared.method(**declared.arguments(wish.arguments))
                return found
        raise InvalidArgsError(f"that needs a session that was started with {_NEEDS[wish.name]}")

    async def _view(self) -> Answer:
        async with self._parts.tabs.use(None, acting=False) as tab:
            if self._viewer:
                await self._viewer.show(tab.page)
            else:
                await self._tasks.start(self._show, tab.page)
        assert self._viewer
        answer = Answer(self._viewer.url)
        answer.data = {"url": self._viewer.url, "port": self._viewer.port}
        return answer

    async def _show(self, page: Any, *, task_status: anyio.abc.TaskStatus[None]) -> None:
        try:
            async with page.viewer() as self._viewer:
                task_status.started()
                with contextlib.suppress(SketermError):
                    await self._viewer.wait_closed()
        finally:
            self._viewer = None


def _as_data(answer: Answer) -> dict[str, Any]:
    data: Any = answer.data
    if isinstance(data, list | tuple) and data and isinstance(data[0], Node):
        keys = ("role", "name", "value", "states", "hint", "parent")
        data = [{"ref": node.id} | {key: getattr(node, key) for key in keys} for node in data]
    return {
        "ok": not answer.is_error,
        "message": answer.lead,
        "page_text": answer.page_text,
        "data": msgspec.to_builtins(data),
    }


def detach() -> None:
    """Let go of the starter's pipe, which tells it that the session listens."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.close(nowhere)
