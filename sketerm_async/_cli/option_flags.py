"""A flag for each browser and page option, made from the option's declaration."""

import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from .._browser.base.options import Rule
from .._browser.base.page_options import PAGE_OPTIONS
from .._browser.browser_options import BROWSER_OPTIONS
from .._pool.fetch_options import FETCH_OPTIONS
from .._wire.network.devtools_address import URL_VARIABLE
from .._wire.network.policy import NetworkPolicy
from .._wire.page.surroundings import Geolocation, HttpCredentials
from .._wire.urls import split_url
from .options import allow_host

Command = Callable[..., None]

# These take more than their type says, such as a preset's name. They are in `options.py`.
WRITTEN_OUT = ("profile", "route", "sandbox", "timeout", "viewport", "wait_until")
RECORDING = ("record_har", "record_har_credentials")
_PATH = click.Path(path_type=Path)


class _Headers(click.ParamType):  # type: ignore[type-arg]  # Click 8.2 has no type parameters.
    name = "header"
    envvar_list_splitter = "\n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = _text_or_file(value)
        lines = [line.partition(":") for line in text.splitlines() if line.strip()]
        if not lines and value.startswith("@"):
            self.fail(f"{value[1:]} holds no header", param, ctx)
        if not all(colon for _, colon, _ in lines):
            # Not quoted: it may be a token.
            self.fail("a header is written as 'Name: value'", param, ctx)
        return {name.strip(): content.strip() for name, _, content in lines}


class _Login(click.ParamType):  # type: ignore[type-arg]
    name = "login"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        advice = "a login is written as https://USER:PASSWORD@HOST, with / ? # [ ] as %2F and so on"
        url = split_url(_text_or_file(value).strip())
        is_cut = "@" in url.path + url.query + url.fragment
        if url.scheme not in ("http", "https") or not (url.username or url.password) or is_cut:
            self.fail(advice, param, ctx)
        return HttpCredentials(url.username, url.password, url.origin)


def _text_or_file(value: str) -> str:
    try:
        return Path(value[1:]).read_text("utf-8-sig") if value.startswith("@") else value
    except (OSError, UnicodeError) as error:
        raise click.BadParameter(f"cannot read {value[1:]}: {error}") from None


def with_option_flags(
    *, without: Collection[str] = (), fetches: bool = False
) -> Callable[[Command], Command]:
    """Add the flags. The command gets their values as `page_options` and `browser_options`.

    `without` names the options that do not fit the command, or that it has a flag of its own for.
    With `fetches`, `page_options` has the options of a pool's fetch too.
    """
    of_pages = FETCH_OPTIONS.rules if fetches else PAGE_OPTIONS.rules
    if fetches:
        # A pool's tabs would each write over the one file.
        without = (*without, *RECORDING)
    sets = {"page_options": of_pages, "browser_options": BROWSER_OPTIONS.rules}
    wanted = {
        key: {n: r for n, r in rules.items() if r.flag and n not in (*WRITTEN_OUT, *without)}
        for key, rules in sets.items()
    }

    has_hosts = "allow_host" not in without

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def command(**given: Any) -> None:
            for key, rules in wanted.items():
                values = {name: given.pop(name) for name in rules}
                given[key] = {
                    n: value for n, value in values.items() if value not in (None, (), {})
                }
            if has_hosts and (hosts := given.pop("allow_host")):
                given["page_options"]["policy"] = only_hosts(hosts)
            function(**given)

        decorated: Command = allow_host(command) if has_hosts else command
        for name, rule in reversed([each for rules in wanted.values() for each in rules.items()]):
            decorated = _flag(name, rule)(decorated)
        return decorated

    return decorate


def only_hosts(hosts: Sequence[str]) -> NetworkPolicy:
    """The policy of `--allow-host`. A host that a person names may be a private one."""
    schemes = ("http", "https", "ws", "wss", "data", "blob")
    return NetworkPolicy(allow_hosts=hosts, allow_private_addresses=True, allow_schemes=schemes)


def _flag(name: str, rule: Rule) -> Callable[[Command], Command]:
    flag, kinds = f"--{name.replace('_', '-')}", rule.kinds
    text = rule.doc.replace("`", "").partition(". ")[0].removesuffix(".") + "."
    if kinds == (bool,):
        return click.option(f"{flag}/--no-{flag[2:]}", name, default=None, help=text)
    if kinds == (Mapping[str, str],):
        return click.option(
            flag,
            flag.removesuffix("s"),
            name,
            type=_Headers(),
            multiple=True,
            callback=lambda _, __, parts: {k: v for part in parts for k, v in part.items()},
            envvar=f"SKETERM_{name.upper()}",
            show_envvar=True,
            metavar="'NAME: VALUE'|@FILE",
            help=f"{text} Repeatable. Put a secret one in a file or the environment.",
        )
    if kinds[0] is Geolocation:
        return click.option(flag, name, type=(float, float), metavar="LAT LON", help=text)
    if kinds[0] is HttpCredentials:
        return click.option(
            flag,
            name,
            type=_Login(),
            envvar=f"SKETERM_{name.upper()}",
            show_envvar=True,
            metavar="@FILE",
            help=f"{text} The file or the variable holds https://USER:PASSWORD@HOST.",
        )
    if get_origin(kinds[0]) is Sequence:
        (item,) = get_args(kinds[0])
        kind = _type(get_args(item) or (item,))
        return click.option(flag, name, type=kind, multiple=True, help=f"{text} Repeatable.")
    if name == "cdp_url":
        text += " Put one with a token in the environment."
        return click.option(flag, metavar="URL", envvar=URL_VARIABLE, show_envvar=True, help=text)
    return click.option(flag, name, type=_type(kinds), help=text)


def _type(kinds: tuple[Any, ...]) -> Any:
    if get_origin(kinds[0]) is Literal:
        return click.Choice(get_args(kinds[0]), case_sensitive=False)
    if os.PathLike[str] in kinds:
        return _PATH
    return {str: str, int: int, float: float}[kinds[0]]


def attaching_flags(command: Command) -> Command:
    """`--cdp-url` and `--cdp-header`, for a command that takes no other browser option."""
    for name in ("cdp_headers", "cdp_url"):
        command = _flag(name, BROWSER_OPTIONS.rules[name])(command)
    return command
