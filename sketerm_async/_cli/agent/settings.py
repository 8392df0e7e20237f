"""The flags that shape a session or an MCP server, and the toolset that they give."""

import contextlib
import functools
import os
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

import click

from ..._browser.content.screenshots import Screenshot
from ..._browser.launch import open_browser
from ..._wire.errors import InvalidArgsError
from ..._wire.network.policy import NetworkPolicy
from ...agents import BrowserTools, Secret
from ...agents._replay.recording import secret_variable
from .. import options
from ..option_flags import Command, with_option_flags

_OWN = ("allow_private", "allow_host", "secret", "files_dir", "allow_scripts", "max_chars")
_SHARED = ("profile", "route", "viewport", "sandbox", "timeout", "idle")


def to_secret(text: str) -> tuple[str, tuple[str, ...]]:
    name, _, hosts = text.partition("@")
    if not (name and hosts) or "=" in name:
        # Not quoted: it may be the secret itself.
        raise click.UsageError("--secret takes NAME@HOST. Its value is in SKETERM_SECRET_<NAME>.")
    return name, tuple(hosts.split(","))


_FLAGS = (
    options.allow_private,
    options.allow_host,
    click.option(
        "--secret",
        type=options.Converted(to_secret),
        multiple=True,
        metavar="NAME@HOST[,HOST]",
        help="Let fill-secret put the value of SKETERM_SECRET_<NAME> into these hosts' pages.",
    ),
    click.option(
        "--files-dir",
        type=click.Path(file_okay=False, path_type=Path, resolve_path=True),
        help="The one folder for uploads and downloads.",
    ),
    click.option("--allow-scripts", is_flag=True, default=None, help="Offer evaluate."),
    click.option("--max-chars", type=int, help="The longest answer.  [default: 8000]"),
    click.option(
        "--idle",
        type=options.DURATION,
        metavar="SECONDS",
        help="End the session after so long with no call.  [default: 1800]",
    ),
    click.option(
        "--timeout", type=options.DURATION, metavar="SECONDS", help="The time limit for each load."
    ),
    options.profile,
    options.route,
    options.viewport,
    options.sandbox,
)


def with_settings(function: Command) -> Command:
    """Add the flags. The command gets those that were given as one dict, `settings`."""

    @functools.wraps(function)
    def command(page_options: dict[str, Any], browser_options: dict[str, Any], **rest: Any) -> None:
        given = {name: rest.pop(name) for name in (*_OWN, *_SHARED)}
        given |= {"page_options": page_options, "browser_options": browser_options}
        function(**rest, settings={k: v for k, v in given.items() if v not in (None, (), {})})

    decorated = with_option_flags(without=("allow_host",))(command)
    for flag in reversed(_FLAGS):
        decorated = flag(decorated)
    return decorated


@contextlib.asynccontextmanager
async def open_toolset(
    settings: Mapping[str, Any], show_image: Callable[[Screenshot, str], object] | None = None
) -> AsyncIterator[BrowserTools]:
    def chosen(*names: str) -> dict[str, Any]:
        return {name: settings[name] for name in names if name in settings}

    secrets = {name: _secret(name, hosts) for name, hosts in settings.get("secret", ())}
    private, hosts = settings.get("allow_private", ()), settings.get("allow_host", ())
    policy = NetworkPolicy.public_web(
        allow_hosts=(*hosts, *private) if hosts else (), allow_private_hosts=private
    )
    page = chosen("route", "viewport") | options.identity(settings.get("profile"))
    if "profile" in settings:
        # Many logins live in a cookie with no expiry.
        page["keep_session_cookies"] = True
    async with (
        open_browser(
            **chosen("sandbox", "timeout"), **settings.get("browser_options", {})
        ) as browser,
        BrowserTools(
            browser,
            secrets=secrets,
            policy=policy,
            show_image=show_image,
            **chosen("files_dir", "allow_scripts", "max_chars"),
            **page | settings.get("page_options", {}),
        ) as toolset,
    ):
        yield toolset


def _secret(name: str, hosts: tuple[str, ...]) -> Secret:
    if not (value := os.environ.get(secret_variable(name))):
        raise InvalidArgsError(f"--secret {name} needs its value in {secret_variable(name)}")
    return Secret(value, hosts=hosts)
