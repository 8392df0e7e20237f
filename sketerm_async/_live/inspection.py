"""What `inspect` reads from a page, cut so that the answer fits in a frame."""

import msgspec
from msgspec.structs import replace

from .. import Page
from .._browser.base.faces import core_of
from .._wire.arguments.base import facts_of
from .._wire.arguments.person import ControlsArguments
from .._wire.package_files import text_beside
from .protocol import MAX_FRAME_BYTES
from .results import LiveControl, LiveInspection

MAX_TEXT_BYTES = 256 * 1024
MAX_CONTROLS = 500
# Room for the response's envelope, whose id may be 128 characters of six bytes each.
_MAX_RESULT_BYTES = MAX_FRAME_BYTES - 1024


class Findings(msgspec.Struct):
    text: str
    controls: tuple[LiveControl, ...]
    focus: LiveControl | None


def script(name: str) -> str:
    return text_beside(__file__, f"{name}.js")


async def describe(page: Page, text: str | None) -> Findings:
    """The page's controls, with `text` or else the body's."""
    findings = await core_of(page).run(ControlsArguments(max=MAX_CONTROLS))
    if text is None:
        body = f"limit => ({script('text')})(document.body, limit)"
        text = await page.evaluate(body, MAX_TEXT_BYTES, isolated=True)
    return msgspec.convert({**facts_of(findings), "text": text}, Findings)


def fit(inspection: LiveInspection) -> LiveInspection:
    """Cut the text to its limit. If the answer is still too long, cut its longest part again."""
    inspection = _with_text_of(inspection, MAX_TEXT_BYTES)
    while _size(inspection) > _MAX_RESULT_BYTES and (inspection.text or inspection.controls):
        if inspection.text and _size(inspection.text) >= _size(inspection.controls):
            inspection = _with_text_of(inspection, len(inspection.text.encode()) // 2)
        elif inspection.controls:
            sizes = [_size(control) for control in inspection.controls]
            controls = list(inspection.controls)
            del controls[sizes.index(max(sizes))]
            inspection = replace(inspection, controls=tuple(controls), truncated=True)
    return inspection


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))


def _with_text_of(inspection: LiveInspection, limit: int) -> LiveInspection:
    data = inspection.text.encode()
    if len(data) <= limit:
        return inspection
    return replace(inspection, text=data[:limit].decode(errors="ignore"), truncated=True)
