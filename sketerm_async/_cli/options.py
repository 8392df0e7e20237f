"""Arguments and options that several subcommands share, so that each means one thing."""

import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .._wire.page.addresses import has_scheme, with_scheme
from .._wire.page.limits import DEFAULT_VIEWPORT, MAX_VIEWPORT_SIDE

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".svg")

VIEWPORTS = {
    "desktop": DEFAULT_VIEWPORT,
    "mobile": (390, 844),
    "tablet": (820, 1180),
    "hd": (1920, 1080),
}


def to_url(text: str) -> str:
    """The URL that a person means by `text`. A path gives a `file:` URL."""
    text = text.removeprefix("\ufeff").strip()
    if not text:
        raise ValueError("a URL cannot be empty")
    if names_a_path(text):
        return Path(text).resolve().as_uri()
    return with_scheme(text)


def names_a_path(text: str) -> bool:
    """`C:\\page.html` only looks as if it had a scheme."""
    if text.startswith("//") or (has_scheme(text) and not Path(text).is_absolute()):
        return False
    return (
        Path(text).is_absolute()
        or text.replace(os.sep, "/").startswith(("/", "./", "../"))
        or (os.path.isfile(text) and _is_readable_kind(text))  # noqa: PTH113
    )


def _is_readable_kind(name: str) -> bool:
    """Not any file: wget leaves one called `example.com`."""
    from .._reader.documents.kinds import BY_SUFFIX

    return name.lower().endswith((*_PAGE_SUFFIXES, *BY_SUFFIX))


def to_profile(text: str) -> str | Path:
    """A profile's name, or its directory if `text` has a slash or starts with a dot."""
    is_folder = "/" in text or os.sep in text or text.startswith(".")
    return Path(text).expanduser().absolute() if is_folder else text


def to_route(text: str) -> object:
    """What `route=` takes. A proxy's URL may hold its login."""
    # Not at the top: `browse-session` loads this module, and its start-up time is its whole cost.
    from .._wire.network.routes import route_from_text

    return route_from_text(text)


def to_viewport(text: str) -> tuple[int, int]:
    """The width and height for a preset's name or for `WxH`."""
    text = text.lower()
    if text in VIEWPORTS:
        return VIEWPORTS[text]
    size = re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", text)
    if size is None or max(int(size[1]), int(size[2])) > MAX_VIEWPORT_SIDE:
        raise ValueError(
            f"give one of {', '.join(VIEWPORTS)}, or WxH with sides from 1 to {MAX_VIEWPORT_SIDE}"
        )
    return int(size[1]), int(size[2])


def to_duration(text: str) -> float:
    """A finite number above zero."""
    value = float(text)
    if not 0 < value < math.inf:
        raise ValueError(f"{text} is not a number above zero")
    return value


class Converted(click.ParamType):  # type: ignore[type-arg]  # Click 8.2 has no type parameters.
    """An option's type, from a function that raises ValueError with the reason."""

    def __init__(self, parse: Callable[[str], object]) -> None:
        self.name = parse.__name__.removeprefix("to_")
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


URL = Converted(to_url)
DURATION = Converted(to_duration)

profile = click.option(
    "--profile",
    type=Converted(to_profile),
    metavar="NAME|DIR",
    help="Keep cookies and storage in this profile. With a slash, it is a directory.",
)
route = click.option(
    "--route",
    type=Converted(to_route),
    envvar="SKETERM_ROUTE",
    show_envvar=True,
    metavar="ROUTE",
    help="Send all traffic this way: tor, via:HOST or a proxy's URL. Put one with a password in "
    "the environment, where other users cannot see it.",
)
timeout = click.option(
    "--timeout",
    type=DURATION,
    default=30.0,
    metavar="SECONDS",
    help="The longest that a load, or any later step, may take.  [default: 30]",
)
viewport = click.option(
    "--viewport",
    type=Converted(to_viewport),
    metavar="SIZE",
    help="desktop (1280x800, the default), mobile, tablet, hd, or WxH.",
)


def wait_until(default: str = "load") -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--wait-until",
        type=click.Choice(
            ["settled", "load", "domcontentloaded", "network_idle", "networkidle", "commit"]
        ),
        default=default,
        show_default=True,
        help="When a page counts as loaded.",
    )


sandbox = click.option(
    "--no-sandbox",
    "sandbox",
    flag_value=False,
    default=None,
    help="Run Chromium without its sandbox, for a container that cannot start one.",
)
allow_private = click.option(
    "--allow-private",
    multiple=True,
    metavar="HOST[:PORT]",
    help="Let pages reach this private host and its subdomains. Repeatable.",
)
allow_host = click.option(
    "--allow-host",
    multiple=True,
    metavar="HOST[:PORT]",
    help="Load only from this host and its subdomains. Repeatable.",
)


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None, so that the library's defaults apply to the rest."""
    return {name: value for name, value in options.items() if value is not None}


def identity(profile: str | Path | None) -> dict[str, Any]:
    """The page option for what `--profile` gave."""
    return given(**{"profile_dir" if isinstance(profile, Path) else "profile": profile})


def display() -> str | None:
    """Where a window would open, or None if there is no such place."""
    if sys.platform != "linux":
        return "the desktop"
    return os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY") or None
