"""Writing a trace as a web page that can load nothing, and runs no script but its own."""

import base64
import bisect
import hashlib
import html
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from ..._wire.package_files import text_beside
from .record import MAX_TEXT, Line, Record, Step, View

FORMAT_VERSION = 1
_FAULTS = {"console": "console error", "request": "failed request"}
_SCRIPT = text_beside(__file__, "trace.js")
_DIGEST = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_DIGEST}'"
)


def write_page(record: Record, mask: Callable[[str], str]) -> bytes:
    """Within the record's size, for which it may give up its oldest parts."""
    while True:
        data = _Writer(record, mask).page().encode(errors="replace")
        if len(data) <= record.max_bytes or not record.shrink(len(data) - record.max_bytes):
            return data


class _Writer:
    def __init__(self, record: Record, mask: Callable[[str], str]) -> None:
        self._record = record
        self._mask = mask

    def page(self) -> str:
        record, steps = self._record, list(self._record.steps)
        during: list[list[Line]] = [[] for _ in steps]
        starts = [step.started for step in steps]
        for line in record.lines if steps else ():
            during[max(bisect.bisect(starts, line.time) - 1, 0)].append(line)
        first = next((n for n, step in enumerate(steps) if step.is_fatal), len(steps) - 1)
        title = self._text(record.title)
        return "\n".join(
            [
                '<!doctype html><html lang="en"><meta charset="utf-8">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                f'<meta name="sketerm-trace-version" content="{FORMAT_VERSION}">',
                '<meta name="viewport" content="width=device-width">',
                f"<title>{title}</title>",
                f"<style>{text_beside(__file__, 'trace.css')}</style>",
                f"<header><h1>{title}</h1>{self._summary()}</header>",
                '<nav aria-label="Timeline">',
                *(self._entry(n, step, during[n]) for n, step in enumerate(steps)),
                "</nav><main>",
                *(self._panel(n, step, during[n], n == first) for n, step in enumerate(steps)),
                f'</main><dialog aria-label="Picture"></dialog><script>{_SCRIPT}</script></html>',
            ]
        )

    def _text(self, text: str, limit: int = MAX_TEXT) -> str:
        # Masked before it is cut, which could leave half of a secret.
        text = self._mask(text)
        return html.escape(text if len(text) <= limit else f"{text[:limit]}... (cut)")

    def _summary(self) -> str:
        record = self._record
        when = datetime.fromtimestamp(record.started, UTC)
        counts = {
            "pictures": record.dropped_pictures,
            "trees": record.dropped_trees,
            "steps": record.dropped_steps,
            "console lines and requests": record.dropped_lines,
        }
        left_out = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        note = f" Left out for size: the oldest {left_out}." if left_out else ""
        result = '<b class="bad">Failed.</b>' if record.error else "<b>Passed.</b>"
        return f'<p>{result} <span class="dim">{when:%Y-%m-%d %H:%M:%S} UTC.{note}</span></p>'

    def _entry(self, number: int, step: Step, lines: list[Line]) -> str:
        took = f"{(step.ended - step.started) * 1000:,.0f} ms" if step.ended else "unfinished"
        faults = {_FAULTS[line.kind] for line in lines if line.is_bad} | {
            "failed" * bool(step.error)
        }
        page = (
            self._record.page_names.get(step.page or 0) if len(self._record.page_names) > 1 else ""
        )
        return (
            f'<a href="#s{number}"{" class=bad" * bool(step.error)}><small>{took}</small>'
            f"{self._record.dropped_steps + number + 1}. "
            f"<b>{self._text(step.name)}</b> {self._text(step.detail, 200)}"
            f"<code>{self._text(', '.join(filter(None, [page, step.where])))} "
            f"<i>{', '.join(sorted(faults - {''}))}</i></code></a>"
        )

    def _panel(self, number: int, step: Step, lines: list[Line], is_first: bool) -> str:
        facts = [f"at {step.started - self._record.started:.2f} s", step.where]
        facts += [self._record.page_names.get(step.page or 0, ""), step.note]
        return "".join(
            [
                f'<section id="s{number}"{" class=first" * is_first}>',
                f"<h2>{self._record.dropped_steps + number + 1}. ",
                f"{self._text(step.name)} {self._text(step.detail)}</h2>",
                f'<p class="dim">{self._text(", ".join(filter(None, facts)))}</p>',
                f"<pre>{self._text(step.source)}</pre>",
                f'<pre class="bad">{self._text(step.error, 10 * MAX_TEXT)}</pre>',
                f'<div class="views">{self._view("Before", step.before)}',
                f"{self._view('At the failure' if step.error else 'After', step.after)}</div>",
                self._lines("Console", (each for each in lines if each.kind == "console")),
                self._lines("Requests", (each for each in lines if each.kind == "request")),
                "</section>",
            ]
        )

    def _view(self, label: str, view: View | None) -> str:
        if view is None:
            return ""
        picture = f'<p class="dim">{view.note}</p>'
        if view.picture:
            image = f'<img alt="{label}" src="data:image/jpeg;base64,{html.escape(view.picture)}">'
            picture = f'<button title="Enlarge">{image}</button>'
        tree = f"<pre>{self._text(view.tree, len(view.tree) * 2)}</pre>"
        return (
            f'<figure><figcaption>{label} <span class="dim">{self._text(view.url, 200)}</span>'
            f"</figcaption>{picture}"
            f"{f'<details><summary>Tree</summary>{tree}</details>' * bool(view.tree)}</figure>"
        )

    def _lines(self, heading: str, lines: Iterable[Line]) -> str:
        rows = [f"<pre{' class=bad' * each.is_bad}>{self._text(each.text)}</pre>" for each in lines]
        return f"<h3>{heading}</h3>{''.join(rows)}" if rows else ""
