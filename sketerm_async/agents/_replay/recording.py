"""A run, kept as the source of a program that does it again."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ... import ActionResult, NetworkPolicy, Node, Outcome, Page
from ..._wire.errors import SketermError
from ..._wire.secrets.redaction import redact_url
from ..._wire.urls import split_url
from .effects import Check, address_lines, place_checks, state_lines, text_checks
from .naming import Code, Named, call_source, literal, name_of

# The options that shape a page and hold no secret.
_KEPT_OPTIONS = (
    *("policy", "profile", "profile_dir", "viewport", "device", "device_scale_factor", "locale"),
    *("timezone", "color_scheme", "user_agent", "has_touch", "ephemeral"),
    *("keep_session_cookies", "ignore_https_errors", "permissions"),
)
_WAITING = (").click", ".press", ".select", ".type", ".check", ".uncheck", ".upload")
_LOGINS = ("headers", "http_credentials", "storage_state", "route")
_PROGRAM = '''"""A recorded browser run. Its argument is the address of another copy of the site."""

{imports}

from sketerm_async import {ours}

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else {base}
HOST = BASE.partition("://")[2]
{constants}

async def main():
    async with open_browser() as browser:
{body}

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
'''
_REST = """

async def come_to_rest(page):
    \"""For a step with no text to wait for.\"""
    with contextlib.suppress(TimeoutError):
        await page.wait_for(state="idle", timeout=5)"""


def secret_variable(name: str) -> str:
    return "SKETERM_SECRET_" + (re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_") or "PASSWORD")


def from_environment(name: str) -> Code:
    return Code(f"os.environ[{literal(secret_variable(name))}]")


def _option_source(value: object) -> str:
    if isinstance(value, NetworkPolicy):
        lists = {"allow_hosts": value.allow_hosts, "allow_private_hosts": value.allow_private_hosts}
        hosts = {name: list(given) for name, given in lists.items() if given}
        if value == NetworkPolicy.public_web(**hosts):
            return call_source("NetworkPolicy.public_web", **hosts)
    return literal(str(value) if isinstance(value, Path) else value)


@dataclasses.dataclass
class Action:
    """One action under way: what the page was before it, and the calls that it has made."""

    page: Named
    url: str
    nodes: Sequence[Node]
    targets: dict[int, str] = dataclasses.field(default_factory=dict)
    calls: list[tuple[str, tuple[object, ...], dict[str, object]]] = dataclasses.field(
        default_factory=list
    )
    typed: list[str] = dataclasses.field(default_factory=list)
    dialog: tuple[bool, str | None] | None = None

    async def name(self, ref: int, *, by_pointer: bool) -> None:
        """Find a locator for `ref`, before the action changes the page."""
        found = await name_of(self.page, self.nodes, ref, by_pointer=by_pointer)
        self.targets[ref] = found or f"{self.page.source}.locator(NO_LOCATOR_WAS_FOUND)"

    def source(self, ref: int | None) -> Code:
        return Code(self.page.source if ref is None else self.targets[ref])

    def did(self, ref: int | None, method: str, *args: object, **options: object) -> None:
        self.calls.append((f"{self.source(ref)}.{method}", args, options))

    def text_for(self, ref: int | None, text: str) -> str:
        """`text` or, for a password, the source that reads it from the environment."""
        for node in self.nodes:
            is_target = node.id == ref or (ref is None and "focused" in node.states)
            if is_target and (node.hint.startswith("password") or node.value.endswith(" chars)")):
                return from_environment(node.name)
        self.typed.append(text)
        return text


class Recording:
    def __init__(self, options: Mapping[str, Any], files: Path | None) -> None:
        self._options = {name: options[name] for name in _KEPT_OPTIONS if options.get(name)}
        self._logins = [name for name in _LOGINS if options.get(name)]
        self._files = files
        self._steps: list[list[str]] = []
        self._pages: dict[Page, str] = {}
        self._checked: dict[Page, tuple[list[str], list[Check]]] = {}
        # For each page: the document that the program has waited for, and its last action.
        self._documents: dict[Page, tuple[int, list[str]]] = {}
        self._base = ""

    def named(self, page: Page) -> Named:
        """A page that no recorded step opened is the owner's, or a popup that came late."""
        if page not in self._pages and self._pages:
            self._steps.append([f"{self._new_name(page)} = (await browser.pages())[-1]"])
        elif page not in self._pages:
            self.opened(page, page.url)
            self._steps[-1].insert(0, "# The run began on a page that was open already.")
        return Named(page, self._pages[page])

    def opened(self, page: Page, url: str) -> None:
        opening = call_source("new_page", self.address(url), wait_until="settled")
        self._steps.append([f"{self._new_name(page)} = await {self._opener(opening)}"])

    def address(self, url: str) -> str:
        parts = split_url(url)
        self._base = self._base or parts.origin
        if redact_url(url) != url:
            return from_environment(f"url_{len(self._steps) + 1}")
        if parts.origin != self._base or not parts.origin:
            return url
        return Code(f"BASE + {literal(parts.href.removeprefix(parts.origin))}")

    async def add(
        self,
        action: Action,
        results: Sequence[ActionResult] = (),
        nodes: Sequence[Node] = (),
        *,
        downloads: bool = False,
        moves: bool = False,
    ) -> None:
        """Keep what `action` did, and an `expect` for what `nodes` shows of it."""
        page = action.page
        has_led_on = any(
            r.navigation and r.navigation.outcome is not Outcome.DOWNLOAD for r in results
        )
        if has_led_on and action.calls and action.calls[-1][0].endswith(_WAITING):
            action.calls[-1][2]["wait_until"] = "settled"
        lines = [f"await {call_source(name, *args, **more)}" for name, args, more in action.calls]
        rest = f"await come_to_rest({page.source})"
        if any(".mouse." in name for name, *_ in action.calls[:2]):
            lines.insert(0, rest)
        self._steps.append(lines)
        blocks = ["expect_download()"] * (downloads and bool(lines))
        if action.dialog and any(result.dialogs for result in results):
            accept, text = action.dialog
            blocks.append(call_source("expect_dialog", accept=accept, text=text))
        popup = next((popup for result in results for popup in result.popups), None)
        blocks += ["expect_popup() as popup"] * (popup is not None)
        if blocks:
            opening = f"async with {', '.join(f'{page.source}.{each}' for each in blocks)}:"
            lines[:] = [opening, *(f"    {line}" for line in lines)]
        if popup:
            lines.append(f"{self._new_name(popup)} = popup.value")
        if page.live.is_closed or not nodes:
            return
        document, last_action = self._documents.get(page.live, (0, []))
        names = [name.rpartition(".")[2] for name, *_ in action.calls]
        is_awaited = has_led_on or not {"goto", "back"}.isdisjoint(names)
        if names not in ([], ["wait_for"]):
            last_action = lines
        self._documents[page.live] = (
            nodes[0].id if is_awaited or not document else document,
            last_action,
        )
        lines += self._await_document(page, nodes)
        lines += address_lines(page.source, action.url, page.live.url)
        lines += state_lines(action.targets, action.typed, action.nodes, nodes)
        # A page that moves on meanwhile costs only these checks.
        with contextlib.suppress(SketermError):
            checks = await text_checks(page, action.typed, action.nodes, nodes)
            for node in action.nodes if moves else ():
                if node.id == next(iter(action.targets), None):
                    checks += await place_checks(page, node.name, nodes)
            lines += [check.source for check in checks]
            if not (checks or is_awaited or {"fill", "check", "uncheck"}.issuperset(names)):
                lines.append(rest)
            self._checked[page.live] = lines, checks

    def _await_document(self, page: Named, nodes: Sequence[Node]) -> list[str]:
        """For a load that a script began some time after the last action, which did not wait."""
        document, last_action = self._documents.get(page.live, (0, []))
        if not (nodes and document) or document == nodes[0].id:
            return []
        self._documents[page.live] = nodes[0].id, last_action
        if not last_action:
            return []
        if (
            mark := f'began = await {page.source}.evaluate("performance.timeOrigin")'
        ) in last_action:
            return []
        last_action.insert(0, mark)
        is_newer = '"(old) => performance.timeOrigin > old", began'
        return [
            f"await {page.source}.wait_for_function({is_newer})",
            f'await {page.source}.wait_for(state="load")',
        ]

    async def catch_up(self, action: Action) -> None:
        """Before `action`. What has gone by itself, as a spinner does, may not show again."""
        self._steps.append(self._await_document(action.page, action.nodes))
        lines, checks = self._checked.pop(action.page.live, ([], []))
        with contextlib.suppress(SketermError):
            for check in checks:
                if not (check.is_message or await check.holds()):
                    lines.remove(check.source)

    def source(self) -> str:
        body = "\n\n".join("\n".join(lines) for lines in self._steps if lines)
        if self._shares_a_context():
            body = f"context = await browser.new_context(**OPTIONS)\n{body}"
        constants = "".join(f"{line}\n" for line in self._constants(body))
        used = f"{constants}\n{body}"
        signs = {"contextlib": "contextlib.suppress(", "os": "os.environ[", "re": "re.compile("}
        modules = ["asyncio", *(name for name, sign in signs.items() if sign in used)]
        return _PROGRAM.format(
            imports="\n".join(
                [f"import {name}" for name in (*modules, "sys")]
                + ["from pathlib import Path"] * ("FILES = " in constants)
            ),
            ours=f"NetworkPolicy, {'expect, ' * ('await expect(' in body)}open_browser",
            base=literal(self._base),
            constants=constants,
            body="\n".join(f"        {line}".rstrip() for line in body.split("\n")),
        )

    def _constants(self, body: str) -> Iterator[str]:
        has_downloads = self._files and ".expect_download()" in body
        if self._files and (has_downloads or "[FILES / " in body):
            is_near = self._files.is_relative_to(Path.cwd())
            folder = self._files.relative_to(Path.cwd()) if is_near else self._files
            yield f"FILES = Path({literal(str(folder))})"
        if self._logins:
            yield f"# The run also had {', '.join(self._logins)}. Add yours."
        yield "OPTIONS = {"
        for name, value in self._options.items():
            host = split_url(self._base).authority
            source = (
                _option_source(value).replace(repr(host), "HOST").replace(literal(host), "HOST")
            )
            yield f'    "{name}": {source},'
        yield from ['    "download_dir": FILES,'] * bool(has_downloads)
        yield "}"
        if "await come_to_rest(" in body:
            yield _REST

    def _shares_a_context(self) -> bool:
        return not self._options.keys() & {"profile", "profile_dir", "ephemeral"}

    def _opener(self, call: str) -> str:
        if self._shares_a_context():
            return f"context.{call}"
        return f"browser.{call.removesuffix(')')}, **OPTIONS)"

    def _new_name(self, page: Page) -> str:
        self._pages[page] = f"page{len(self._pages) + 1 if self._pages else ''}"
        return self._pages[page]
