"""Locators, by the engine's own tools. On a Sketerm they are scripts, which cannot run here."""

from pathlib import Path
from typing import Any

import msgspec

from ..._wire.arguments.input import LocatorArguments
from ..._wire.errors import (
    AmbiguousMatchError,
    InvalidArgsError,
    NotFoundError,
    SketermTimeoutError,
    StaleRefError,
    UnavailableError,
)
from ..._wire.input.commands import Choice, Command
from ..._wire.input.keys import parse_chords
from ..._wire.input.locators import describe
from .._document import Element, is_visible, role_of, text_of, value_of
from .._locating import has_state, locate
from .._tab import TabState
from .acting import click, press_chord, type_text
from .registry import Arguments, Facts, tab_tool

_NEED_NO_ENABLING = ("hover", "focus", "reveal")


def _matches(tab: TabState, call: LocatorArguments) -> list[Element]:
    return locate(tab.document, call.steps)


def _named(tab: TabState, element: Element) -> str:
    role = role_of(element) or element.tag
    return f'{role} "{tab.document.name_of(element, role)}"'.removesuffix(' ""')


def _only(tab: TabState, call: LocatorArguments) -> Element | None:
    found = _matches(tab, call)
    if len(found) > 1:
        raise AmbiguousMatchError(
            f"{describe(call.steps)} matches {len(found)} elements",
            details={"candidates": [_named(tab, each) for each in found[:10]]},
        )
    return found[0] if found else None


async def _ready(tab: TabState, call: LocatorArguments, *checks: str) -> Element:
    """The one match, once it is there and passes `checks`."""

    def unmet() -> str | None:
        if (element := _only(tab, call)) is None:
            return "attached"
        disabled = has_state(element, "disabled")
        holds = {"visible": is_visible(element), "enabled": not disabled, "disabled": disabled}
        holds |= {"editable": not (disabled or has_state(element, "readonly")), "steady": True}
        return next((check for check in checks if not holds[check]), None)

    if not await tab.until(lambda: unmet() is None, call.timeout_ms):
        message = f"{describe(call.steps)} was not {unmet()} in {call.timeout:g} s"
        raise SketermTimeoutError(message, details={"check": unmet()})
    return _only(tab, call)


@tab_tool("web_locator_wait")
async def wait(tab: TabState, arguments: Arguments) -> Facts:
    call = msgspec.convert(arguments, LocatorArguments)
    state = call.command.state

    def is_gone() -> bool:
        try:
            return not any(state == "detached" or is_visible(e) for e in _matches(tab, call))
        except StaleRefError:
            return True

    if state not in ("hidden", "detached"):
        await _ready(tab, call, *({state} - {"attached"}))
    elif not await tab.until(is_gone, call.timeout_ms):
        raise SketermTimeoutError(f"{describe(call.steps)} was not {state} in time")
    return {"value": None}


@tab_tool("web_locator_query")
async def query(tab: TabState, arguments: Arguments) -> Facts:
    call = msgspec.convert(arguments, LocatorArguments)
    return {"value": await _answer(tab, call, call.command)}


async def _answer(tab: TabState, call: LocatorArguments, command: Command) -> Any:
    match command.verb:
        case "count":
            return len(_matches(tab, call))
        case "texts":
            return list(map(text_of, _matches(tab, call)))
        case "ids":
            return list(map(tab.document.id_of, _matches(tab, call)))
        case "read_all":
            return [_fact(tab, each, command) for each in _matches(tab, call)]
        case "visible":
            return (only := _only(tab, call)) is not None and is_visible(only)
    element = await _ready(tab, call)
    match command.verb:
        case "text":
            return text_of(element)
        case "attribute":
            return element.get(command.text.lower())
        case "value":
            return value_of(element)
        case "enabled":
            return not has_state(element, "disabled")
        case "checked":
            return has_state(element, "checked")
        case "read":
            return _fact(tab, element, command)
        case "ref" | "id":
            return tab.document.id_of(element)
    raise _needs_layout(command)


def _fact(tab: TabState, element: Element, command: Command) -> Any:
    match command.fact:
        case "texts":
            return [text_of(element)]
        case "text_content":
            return element.text_content()
        case "attribute":
            return element.get(command.text.lower())
        case "role":
            return role_of(element) or ""
        case "name":
            return tab.document.name_of(element, role_of(element) or "")
        case "focused":
            return tab.document.focused is element
        case "editable":
            return not (has_state(element, "disabled") or has_state(element, "readonly"))
    raise _needs_layout(command)


@tab_tool("web_locator")
async def act(tab: TabState, arguments: Arguments) -> Facts:
    call = msgspec.convert(arguments, LocatorArguments)
    command = call.command
    if not call.steps and command.verb not in ("press", "type"):
        raise _needs_layout(command)
    checks = ["visible"] * (command.verb != "upload")
    checks += ["enabled"] * (command.verb not in _NEED_NO_ENABLING and not command.force)
    focused = tab.document.root.body if tab.document.focused is None else tab.document.focused
    element = await _ready(tab, call, *checks) if call.steps else focused
    facts: Facts = {"target": _named(tab, element)}
    before, popup = tab.navigation, _perform(tab, element, command)
    tab.touch()
    if popup:
        facts["popups"] = [popup.head()]
    if tab.navigation is not before:
        settled = call.wait_until != "none" and await tab.until(
            lambda: not tab.loading, call.timeout_ms
        )
        facts["started"] = {**tab.navigation, "settled": settled}
    return tab.head() | facts


def _perform(tab: TabState, element: Element, command: Command) -> TabState | None:
    document = tab.document
    match command.verb:
        case "click":
            return click(tab, element) if command.button == "left" and not command.trial else None
        case "check":
            if not getattr(element, "checkable", False):
                raise InvalidArgsError(f"{_named(tab, element)} is no checkbox or radio button")
            if element.checked != command.checked and not command.trial:
                click(tab, element)
        case "fill":
            if role_of(element) != "textbox" or has_state(element, "readonly"):
                raise InvalidArgsError(f"{_named(tab, element)} takes no text")
            document.set_value(element, command.text)
            document.secrets |= {element} if command.secret else set()
        case "focus" | "type" | "press":
            document.focused = element
            type_text(tab, command.text if command.verb == "type" else "")
            for chord in parse_chords(command.text) if command.verb == "press" else ():
                press_chord(tab, chord)
        case "select":
            _select(element, command.choices)
        case "upload":
            if missing := [
                f for f in command.files if isinstance(f, str) and not Path(f).is_file()
            ]:
                raise InvalidArgsError(f"{missing[0]} is not a file")
        case "blur":
            document.focused = None if document.focused is element else document.focused
        case "drag" | "drop" | "select_text":
            raise _needs_layout(command)
    return None


def _select(element: Element, choices: tuple[Choice, ...]) -> None:
    options, chosen = list(element.iter("option")), []
    for choice in choices:
        for index, option in enumerate(options):
            label, value = text_of(option), option.get("value", text_of(option))
            texts = {"label": [label], "value": [value]}.get(choice.by, [label, value])
            if index == choice.index if choice.by == "index" else choice.text in texts:
                chosen.append(option)
                break
        else:
            listed = ", ".join(repr(text_of(option)) for option in options)
            raise NotFoundError(f"there is no such option; the choices are {listed}")
    for option in options:
        option.attrib.pop("selected", None)
        if option in chosen:
            option.set("selected", "")


def _needs_layout(command: Command) -> UnavailableError:
    message = f"the scripted server has no layout, so it cannot do {command.fact or command.verb!r}"
    return UnavailableError(message, retryable=False)
