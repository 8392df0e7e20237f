"""A folder with one Markdown file for each page that the site has."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..._platform import filesystem
from ..changes import Finished
from ..frontier import DUPLICATE, LOADED, Kind
from ..pages.history import History, KnownPage
from ..serializing import from_json
from ..state import State
from .files import Output, replacing, with_room, writing
from .formats import markdown_file, markdown_path
from .redacting import Redaction

_FINAL_URL = b"final_url: "


class MarkdownFolder(Output):
    """A page keeps its file's name, so writing it again replaces it. A failure changes nothing.

    Until a refresh is over, each file that it touched is kept as it was in `.earlier`. An empty one
    there stands for a file that did not exist.
    """

    writes_each_result = True

    def __init__(self, path: Path, state: State, history: History, redaction: Redaction) -> None:
        super().__init__(path := with_room(path), redaction)
        self._state, self._history = state, history
        self._earlier = path / ".earlier"

    def has(self, page: KnownPage) -> bool:
        return bool(page.download_path) or self._file(page.name).exists()

    def begin_refresh(self) -> None:
        """A state of format 1 does not say which redirect a page's file is named after."""
        with writing(self._path):
            self._forget_earlier()
            for name, page in self._files_of_no_page():
                if page and not self._file(page.name).exists():
                    self._history.rename(page.url, name)

    def undo_refresh(self) -> None:
        with writing(self._path):
            for kept in self._earlier.glob("*/*"):
                target = self._path / kept.parent.name / f"{kept.name}.md"
                if kept.stat().st_size:
                    filesystem.replace(kept, target)
                else:
                    filesystem.remove(target)
            self._forget_earlier()

    def finish(self, *, is_complete: bool) -> None:
        """Remove the files of URLs that are now no page of their own."""
        if not (self._state.counts.refreshes and is_complete):
            return
        with writing(self._path):
            for name, page in self._files_of_no_page():
                if page is None or self._file(page.name).exists():
                    self._file(name).unlink()
            self._forget_earlier()

    def _files_of_no_page(self) -> Iterator[tuple[str, KnownPage | None]]:
        """The URL that each is named after, and the page that it shows if the site has that."""
        names = self._state.db.execute(
            f"SELECT url, outcome IN ('{DUPLICATE}', 'redirected') FROM urls "
            f"WHERE kind = {Kind.PAGE} AND outcome IS NOT '{LOADED}' "
            "UNION ALL SELECT name, 1 FROM pages WHERE change = 'gone'"
        )
        for name, is_superseded in names.fetchall():
            if self._history.named(name) is None and (file := self._file(name)).exists():
                shown = _final_url(file)
                page = self._history.get(shown)
                if is_superseded or page or self._history.is_gone(shown):
                    yield name, page

    def _forget_earlier(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self._earlier)

    def _write(self, finished: Finished) -> None:
        result, page = finished.result, finished.page
        if page is None:
            return
        target = self._file(page.name)
        if result.change == "gone":
            self._keep_earlier(target)
            filesystem.remove(target)
        elif result.ok:
            own = [from_json(record.json) for record in finished.records or ()]
            content = markdown_file(self._redacted(result, records=own))
            if not (target.exists() and target.read_bytes() == content):
                target.parent.mkdir(exist_ok=True)
                self._keep_earlier(target)
                with replacing(target, self._path / ".partial") as file:
                    file.write(content)

    def _keep_earlier(self, target: Path) -> None:
        kept = self._earlier / target.parent.name / target.stem
        if self._state.counts.refreshes and not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                shutil.copy2(target, self._path / ".partial")
                filesystem.replace(self._path / ".partial", kept)
            else:
                kept.touch()

    def _file(self, name: str) -> Path:
        """It is named after the redacted URL, unless it has had the other name from the start."""
        file, shown = self._path / markdown_path(name), self._redaction.url(name)
        return file if shown == name or file.exists() else self._path / markdown_path(shown)


def _final_url(path: Path) -> str:
    with path.open("rb") as file:
        line = [file.readline() for _ in range(3)][-1]
    with contextlib.suppress(ValueError):
        if line.startswith(_FINAL_URL):
            return str(json.loads(line.removeprefix(_FINAL_URL)))
    return ""
