"""A table of every URL that a crawl has met, with what became of it."""

from pathlib import Path

from ..._wire.errors import ConflictError
from ..frontier import DONE, FAILED_FOR_NOW, Kind
from ..state import State
from .files import Output, replacing, writing
from .formats import FORMAT_VERSION, csv_head, csv_line
from .redacting import Redaction

_HEAD = csv_head(("url", "kind", "depth", "fate", "reason", "format_version"))
_ROWS = f"""
SELECT urls.url, iif(kind = {Kind.PAGE}, 'page', 'sitemap'), depth,
    CASE WHEN state != {DONE} THEN 'queued' WHEN outcome = '{FAILED_FOR_NOW}' THEN 'failed'
        WHEN outcome = 'page' THEN coalesce(change, outcome) ELSE outcome END,
    iif(state = {DONE}, detail, NULL)
FROM urls LEFT JOIN pages ON pages.url = urls.url
WHERE kind != {Kind.SITEMAP_SEARCH} AND outcome IS NOT 'absent'
UNION ALL
SELECT url, 'page', depth, 'not_followed', reason FROM unfollowed
WHERE NOT EXISTS (SELECT 1 FROM urls WHERE urls.url = unfollowed.url)
"""


class Report(Output):
    def __init__(self, path: Path, state: State, redaction: Redaction, *, overwrite: bool) -> None:
        super().__init__(path, redaction)
        self._state = state
        with writing(path), path.open("a+b") as file:
            file.seek(0)
            if not overwrite and file.read(len(_HEAD)) not in (b"", _HEAD):
                raise ConflictError(f"{path} exists and is no crawl's report: choose another name")

    def finish(self, *, is_complete: bool) -> None:
        with replacing(self._path, self._path.with_name(f".{self._path.name}.partial")) as file:
            file.write(_HEAD)
            for url, *middle, reason in self._state.db.execute(_ROWS):
                shown = self._redaction.url(url), *middle, reason and self._redaction.text(reason)
                file.write(csv_line((*shown, FORMAT_VERSION)))
