"""A folder with one Markdown file for each page that the site has."""

from pathlib import Path

from ..frontier import DUPLICATE
from ..judge import Finished
from ..pages.history import History, Known
from ..state import State
from .files import Output, replacing, writing
from .formats import markdown_file, markdown_path


class MarkdownFolder(Output):
    """A page keeps its file's name, so writing it again replaces it. A failure changes nothing."""

    def __init__(self, path: Path, state: State, history: History) -> None:
        super().__init__(path)
        self._state, self._history = state, history

    def has(self, page: Known) -> bool:
        return bool(page.download_path) or self._file(page.name).exists()

    def finish(self) -> None:
        """Remove the files of URLs that are now no page of their own."""
        if not self._state.counts.refreshes:
            return
        names = self._state.db.execute(
            f"SELECT url FROM urls WHERE outcome IN ('{DUPLICATE}', 'redirected') "
            "UNION SELECT name FROM pages WHERE change = 'gone'"
        )
        with writing(self._path):
            for (name,) in names:
                if self._history.named(name) is None:
                    self._file(name).unlink(missing_ok=True)

    def _write(self, finished: Finished) -> None:
        result, page = finished.result, finished.page
        if page is None:
            return
        target = self._file(page.name)
        if result.change == "gone":
            target.unlink(missing_ok=True)
        elif result.ok:
            content = markdown_file(result)
            if not (target.exists() and target.read_bytes() == content):
                target.parent.mkdir(exist_ok=True)
                with replacing(target, self._path / ".partial") as file:
                    file.write(content)

    def _file(self, name: str) -> Path:
        return self._path / markdown_path(name)
