"""Giving files to a page: through a file input, the picker that a click opens, or a drop."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from ...._wire.arguments.input import UploadedFile
from ...._wire.errors import FailedError, InvalidArgsError, UnavailableError
from ...._wire.input.attempts import Attempts, Surface, same_element
from ...._wire.input.commands import Steps
from ...._wire.input.files import Files
from ... import cdp
from ...core.frames import Frame, Handle
from ...core.tab import Tab
from ...navigation.emulation import Emulation
from ..open_requests import OpenRequests
from .sending import sees_files, send_files

# A picker opens at once, unless the page first asks its server. A drop is tried in between.
_QUICK_PICKER = 0.5
_SLOW_PICKER = 4.5
_DROP_WAIT = 2.0
_COPY = 1


class _TabSurface(Surface, Protocol):
    tab: Tab
    frame: Frame


def describe_files(given: Files) -> list[UploadedFile]:
    """The size of each file to upload, which must be a folder or a regular file, and readable."""
    files = []
    for path in (Path(each) for each in given if isinstance(each, str)):
        try:
            facts = path.stat()
            is_folder = stat.S_ISDIR(facts.st_mode)
            if not path.is_absolute() or not (is_folder or stat.S_ISREG(facts.st_mode)):
                raise InvalidArgsError(f"{path} is not the absolute path of a regular file")
            os.close(os.open(path, os.O_RDONLY))
        except OSError as error:
            raise InvalidArgsError(f"cannot upload {path}: {error.strerror}") from None
        files.append(UploadedFile(path=str(path), bytes=0 if is_folder else facts.st_size))
    return files


async def upload(surface: _TabSurface, driver: Attempts, steps: Steps, files: Files) -> bool:
    """True if the element takes several files."""
    answer = await driver.until(steps, "file_input")
    frame = surface.frame
    element: Handle | None
    if answer.value:
        element = await frame.call_for_handle("elementOf", answer.value)
    elif node := await _picker_or_drop(surface, driver, steps, files):
        element = await frame.resolve(node)
    else:
        return True
    if element is None:
        raise FailedError("the file input left the page")
    try:
        await surface.send([])
        takes_several = await give_files(surface.tab, element, driver.target, files)
    finally:
        element.release()
    await surface.landed()
    return takes_several


async def give_files(tab: Tab, element: Handle, target: str, files: Files) -> bool:
    """Fill a file input. True if it takes several files."""
    frame = element.frame
    takes = await frame.call("fileKind", element)
    _check_fit(target, takes, files)
    if not files:
        await frame.call("clearFiles", element)
    elif paths := await _readable_paths(tab, frame, files):
        await frame.call("watchFiles", element)
        await frame.session.send(cdp.DOM.SetFileInputFiles(paths, object_id=element.object_id))
        # A folder is listed after the command has been answered.
        if takes == "folder" and not await frame.call("filesGiven"):
            raise FailedError(f"{paths[0]} holds no file")
    elif takes == "folder":
        raise UnavailableError(
            "a browser that cannot see our disk takes no folder", retryable=False
        )
    else:
        await send_files(frame, files)
        await frame.call("giveFiles", element)
    return bool(takes != "one")


async def drop_on(surface: _TabSurface, driver: Attempts, steps: Steps, files: Files) -> None:
    """Drop files and the command's data, with events that a script makes."""
    if folders := _folders(files):
        raise InvalidArgsError(f"{folders[0]} is a folder, which only upload can drop")
    if not await _send_and_drop(surface, driver, steps, files):
        raise FailedError(f"{driver.target} took no drop")


async def _send_and_drop(
    surface: _TabSurface, driver: Attempts, steps: Steps, files: Files
) -> bool:
    answer = await driver.until(steps, "drop_point", position=driver.command.position)
    await surface.send([])
    await send_files(surface.frame, files)
    is_taken = await surface.frame.call("dropFiles", answer.ref, answer.value, driver.command.data)
    await surface.landed()
    return bool(is_taken)


async def _readable_paths(tab: Tab, frame: Frame, files: Files) -> list[str] | None:
    """The files' paths, if the browser can read them all from the disk."""
    paths = [each for each in files if isinstance(each, str)]
    if len(paths) < len(files):
        return None
    return paths if not tab.engine.settings.is_attached or await sees_files(frame, paths) else None


def _folders(files: Files) -> list[str]:
    return [each for each in files if isinstance(each, str) and Path(each).is_dir()]


def _check_fit(target: str, takes: str, files: Files) -> None:
    folders = _folders(files)
    if takes == "folder":
        if files and (len(files) > 1 or not folders):
            raise InvalidArgsError(f"{target} takes one folder")
    elif folders:
        raise InvalidArgsError(f"{target} takes regular files, and {folders[0]} is a folder")
    elif len(files) > 1 and takes == "one":
        raise InvalidArgsError(f"{target} takes one file, not {len(files)}")


async def _picker_or_drop(
    surface: _TabSurface, driver: Attempts, steps: Steps, files: Files
) -> int | None:
    """DevTools' number for the input whose picker a click opens. None if a drop did the job."""
    tab, frame = surface.tab, surface.frame
    paths = await _readable_paths(tab, frame, files) if files else None
    with _pickers(tab, frame) as opened:
        clicked = await driver.click(steps)
        if not await tab.until(lambda: bool(opened), timeout=_QUICK_PICKER):
            if paths and clicked.point:
                if await _drop(tab, frame, clicked.point, paths):
                    return None
            elif files and not _folders(files):  # noqa: SIM102
                if await _send_and_drop(surface, driver, same_element(clicked), files):
                    return None
            await tab.until(lambda: bool(opened), timeout=_SLOW_PICKER)
    if not opened or opened[0].backend_node_id is None:
        raise FailedError(
            f"a click on {driver.target} opened no file input's picker, and it took no drop"
        )
    return opened[0].backend_node_id


@contextlib.contextmanager
def _pickers(tab: Tab, frame: Frame) -> Iterator[list[cdp.Page.FileChooserOpened]]:
    session, opened = frame.session, list[cdp.Page.FileChooserOpened]()

    def on_opened(event: cdp.Page.FileChooserOpened) -> None:
        opened.append(event)
        tab.notify()

    session.on(cdp.Page.FileChooserOpened, on_opened)
    session.post(cdp.Page.SetInterceptFileChooserDialog(enabled=True))
    try:
        yield opened
    finally:
        session.off(cdp.Page.FileChooserOpened, on_opened)
        session.post(
            cdp.Page.SetInterceptFileChooserDialog(
                enabled=tab.feature(OpenRequests).intercepts_choosers
            ),
        )


async def _drop(tab: Tab, frame: Frame, point: tuple[int, int], files: Sequence[str]) -> bool:
    """Drag the files in, and let go only if the page asks for them: it would else open one."""
    zoom = tab.feature(Emulation).zoom
    drag = point[0] * zoom, point[1] * zoom, cdp.DragData([], _COPY, files)
    await frame.call("watchDrop")
    is_wanted = False
    try:
        # A zone that appears when the drag comes in gets its own events a frame later.
        for kind in ("dragEnter", "dragOver", "dragOver", "dragOver"):
            await tab.session.send(cdp.Input.DispatchDragEvent(kind, *drag))
            await frame.call("nextFrame")
        is_wanted = await frame.call("wantsDrop")
    finally:
        ending = "drop" if is_wanted else "dragCancel"
        tab.session.post(cdp.Input.DispatchDragEvent(ending, *drag))
    return bool(await frame.call("tookDrop", _DROP_WAIT if is_wanted else 0))
