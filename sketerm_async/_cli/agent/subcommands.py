"""A subcommand for each tool, made from its declaration. Parsing one gives a `Wish`."""

import dataclasses
import functools
import json
import re
import shlex
import typing
from collections.abc import Callable
from typing import Any, Literal

import click

from ...agents import BrowserTools, FieldValue, Step
from ...agents._declarations import Declaration, Parameter
from ...agents._step_tools import STEP_ARGUMENTS
from ...agents._tools import TOOL_NAMES
from .forwarding import DEFAULT_SESSION, SESSION_VARIABLE, is_session_name
from .settings import with_settings

_SCALARS: dict[Any, click.ParamType] = {str: click.STRING, int: click.INT, float: click.FLOAT}  # type: ignore[type-arg]
_EPILOG = "The flags of a session go on its first call: see `sketerm-async agent mcp --help`."
_OWN = {
    "script": "Print the run so far as a Python program that needs no model.",
    "view": "Print a link at which a person can watch and drive the tab.",
}


@dataclasses.dataclass
class Wish:
    """One parsed command line. `name` is a tool's method, `script` or `view`."""

    name: str
    arguments: dict[str, Any] = dataclasses.field(repr=False)
    settings: dict[str, Any] = dataclasses.field(repr=False)
    session: str
    as_json: bool


def respell(words: str) -> str:
    """Our advice, with the names that a shell has."""
    words = re.sub(r"browser_(\w+)", lambda tool: f"`{tool[1].replace('_', '-')}`", words)
    return re.sub(r"`more` with cursor=(\d+)", r"`more \1`", words).replace("tab=", "--tab")


def _checked_session(ctx: click.Context, param: click.Parameter, name: str) -> str:
    if not is_session_name(name):
        raise click.BadParameter("it is 1 to 32 letters, digits, _ . or -")
    return name


session_flag = click.option(
    "--session",
    default=DEFAULT_SESSION,
    envvar=SESSION_VARIABLE,
    show_envvar=True,
    callback=_checked_session,
    metavar="NAME",
    help="The session to use. Each has its own browser.",
)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print the answer as data.")

NAMES = [name.replace("_", "-") for name in (*TOOL_NAMES, *_OWN)]


@functools.cache
def subcommand(word: str) -> click.Command:
    """Its callback puts a `Wish` in the context's `obj`, which is a list."""
    name = word.replace("-", "_")
    declared = None if name in _OWN else Declaration(getattr(BrowserTools, name))
    parameters = declared.parameters if declared else []
    first = next((each for each in parameters if each.is_required), None)
    if parameters and parameters[0].name not in ("tab", "full_page"):
        first = first or parameters[0]

    def wish(session: str, as_json: bool, settings: dict[str, Any], **given: Any) -> None:
        words = given.pop("words", ())
        arguments = {key: value for key, value in given.items() if value not in (None, ())}
        if first and words:
            key, value = _positional(first, words, given.keys())
            if key in arguments:
                raise click.UsageError(f"{key} is given twice")
            arguments[key] = value
        if first and first.is_required and first.name not in arguments:
            if name != "upload":
                raise click.UsageError(f"{first.name.upper()} is missing")
            arguments["files"] = []
        wishes = click.get_current_context().ensure_object(list)
        wishes.append(Wish(name, arguments, settings, session, as_json))

    summary = respell(declared.summary) if declared else _OWN[name]
    if first:
        summary += f"\n\n{first.name.upper()}: {_doc(first)}"
    command = click.command(word, help=summary, epilog=_EPILOG)(with_settings(wish))
    for flag in command.params:
        if isinstance(flag, click.Option):
            flag.hidden = True
    # A session's `--secret` is not that of `fill-secret`.
    own = {each: _option(each) for each in parameters if each.name != "secret"}
    if first in own and first.is_required:
        own[first].hidden = True
    command.params[:0] = own.values()
    if first:
        shown = first.name.upper() if first.is_required else f"[{first.name.upper()}]"
        command.params.append(click.Argument(["words"], nargs=-1, metavar=shown))
    return json_flag(session_flag(command))


def parse(words: list[str]) -> Wish:
    if not words or words[0] not in NAMES:
        raise click.UsageError(f"the commands are {', '.join(NAMES)}")
    wishes: list[Wish] = []
    command = subcommand(words[0])
    with command.make_context(f"sketerm-async agent {words[0]}", words[1:], obj=wishes) as ctx:
        command.invoke(ctx)
    return wishes[0]


def _doc(parameter: Parameter) -> str:
    return _SHELL_DOCS.get(parameter.name) or respell(parameter.doc)


def _option(parameter: Parameter) -> click.Option:
    kind, flag = parameter.kind, f"--{parameter.name.replace('_', '-')}"
    text = _doc(parameter)
    if kind is bool:
        flags = f"{flag}/--no-{flag[2:]}" if parameter.default else flag
        return click.Option([flags], is_flag=True, default=parameter.default, help=text)
    if typing.get_origin(kind) is Literal:
        return click.Option([flag], type=click.Choice(typing.get_args(kind)), help=text)
    if kind in _SCALARS:
        return click.Option([flag], type=_SCALARS[kind], help=text)
    return click.Option(
        [flag],
        multiple=True,
        callback=lambda _, __, words: _several(kind, words) if words else None,
        help=text,
    )


def _positional(
    parameter: Parameter, words: tuple[str, ...], others: typing.Collection[str]
) -> tuple[str, object]:
    if parameter.kind not in _SCALARS and typing.get_origin(parameter.kind) is not Literal:
        return parameter.name, _several(parameter.kind, words)
    if len(words) > 1:
        raise click.UsageError(f"{parameter.name.upper()} is one argument: put it in quotes")
    if parameter.name == "ref" and not words[0].isdecimal() and "name" in others:
        return "name", words[0]
    return parameter.name, words[0]


def _several(kind: Any, words: tuple[str, ...]) -> object:
    """A list is words, each in its kind's short form, or else one word of JSON."""
    short = _SHORT_FORMS.get(kind)
    if short is None:
        return list(words)
    try:
        if len(words) == 1 and words[0].lstrip().startswith("["):
            return json.loads(words[0])
        return short(words)
    except (ValueError, RecursionError):
        raise click.UsageError("that list cannot be read: see --help") from None


def _fields(words: tuple[str, ...]) -> object:
    return [{"ref": int(ref), "value": value} for ref, value in (w.split("=", 1) for w in words)]


def _numbers(words: tuple[str, ...]) -> list[list[float]]:
    return [[float(n) for n in part.split(",")] for word in words for part in word.split()]


def _step(line: str) -> dict[str, Any]:
    words = shlex.split(line)
    if not words or (tool := words[0].replace("-", "_")) not in STEP_ARGUMENTS:
        raise click.UsageError(f"a step is one of {', '.join(STEP_ARGUMENTS).replace('_', '-')}")
    given = parse(words)
    text, others = STEP_ARGUMENTS[tool]
    usual = {
        each.name: each.default for each in Declaration(getattr(BrowserTools, tool)).parameters
    }
    step = {key: value for key, value in given.arguments.items() if value != usual[key]}
    if given.settings or step.keys() - {text, *others}:
        raise click.UsageError(f"as a step, {words[0]} takes only {[text, *others][not text :]}")
    value = step.pop(text, None) if text else None
    return {**step, "tool": tool, "text": " ".join(value) if isinstance(value, list) else value}


_SHORT_FORMS: dict[Any, Callable[[tuple[str, ...]], object]] = {
    list[FieldValue]: _fields,
    list[Step]: lambda lines: [*map(_step, lines)],
    list[list[float]]: _numbers,
    list[float]: lambda words: [n for part in _numbers(words) for n in part],
}
_SHELL_DOCS = {
    "option": "The option's text. Give several where several can be chosen.",
    "fields": "Each is REF=VALUE, with a text, an option's text, or true or false.",
    "steps": "Each is a quoted command, such as 'fill Heron --name Boat': a plain click, fill, "
    "fill-secret, type, press, select, hover, wait or dialog.",
    "path": "Points of a screenshot to pass through, as 'X,Y X,Y'.",
    "region": "Only X,Y,WIDTH,HEIGHT of the window.",
}
