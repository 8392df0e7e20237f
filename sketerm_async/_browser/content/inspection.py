"""A short review of a page: its structure, its faults and its errors."""

from typing import Any

import msgspec

from ..._wire.arguments.content import InspectArguments
from ..._wire.codec import parse
from ..._wire.errors import ProtocolMismatchError
from ..._wire.page.selectors import check_selector
from ..._wire.public import public
from ..base.faces import PageBase


@public
class InspectedElement(msgspec.Struct, frozen=True):
    """A description of an element in an `Inspection`. To act on it, use a locator."""

    tag: str
    role: str
    name: str
    focusable: bool
    dom_id: str = ""
    attributes: dict[str, str] = {}


@public
class InspectionIssue(msgspec.Struct, frozen=True):
    """A problem in a page's structure or layout, found by `Page.inspect`.

    `kind` is `nested_main`, `multiple_main`, `disclosure_on_wrapper` or `horizontal_overflow`.
    """

    kind: str
    element: InspectedElement
    related: InspectedElement | None = None
    detail: str = ""


@public
class Inspection(msgspec.Struct, frozen=True, kw_only=True):
    """A summary of a page's structure and errors, from `Page.inspect`. Secrets are redacted."""

    url: str
    """The page's URL, without its query."""
    viewport: tuple[int, int]
    focus: InspectedElement | None
    landmarks: tuple[InspectedElement, ...]
    controls: tuple[InspectedElement, ...]
    issues: tuple[InspectionIssue, ...]
    page_errors: tuple[str, ...]
    console_errors: tuple[str, ...]
    overflow: int
    """How many pixels wider than the viewport the document is."""
    truncated: bool
    """Whether some elements, issues or errors were left out."""


class InspectionMethods(PageBase):
    """Inspection."""

    async def inspect(
        self, *, selector: str | None = None, timeout: float | None = None
    ) -> Inspection:
        """Summarize the page for a bug report: landmarks, controls, layout problems and errors.

        It covers the main document, or what the CSS `selector` matches, and lists up to 120
        elements, 50 issues and the last 32 errors of each kind.
        """
        arguments = InspectArguments(selector=check_selector(selector))
        facts = (await self._core.call(arguments, timeout=timeout)).facts
        try:
            return parse(_resolved(facts), Inspection)
        except (KeyError, TypeError) as error:
            raise ProtocolMismatchError(f"the server sent a bad inspection: {error!r}") from None


def _resolved(facts: dict[str, Any]) -> dict[str, Any]:
    """The report with each of its own reference numbers replaced by the element."""
    report = facts["inspection"]
    elements = {element["ref"]: element for element in report["elements"]}
    lost = report.get("errors_dropped") or facts.get("console_omitted")
    return {
        "url": report["url"],
        "viewport": (report["viewport"]["width"], report["viewport"]["height"]),
        "focus": elements.get(report.get("focus")),
        "landmarks": [elements[ref] for ref in report["landmarks"]],
        "controls": [elements[ref] for ref in report["controls"]],
        "issues": [
            issue
            | {"element": elements[issue["element"]], "related": elements.get(issue.get("related"))}
            for issue in report["issues"]
        ],
        "page_errors": [error["message"] for error in report.get("page_errors", ())],
        "console_errors": [error["message"] for error in facts.get("console_errors", ())],
        "overflow": report.get("document_overflow", 0),
        "truncated": bool(report.get("truncated") or lost or facts.get("console_dropped")),
    }
