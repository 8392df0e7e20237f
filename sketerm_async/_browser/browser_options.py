"""The options of `open_browser` and `start_browser`. `base/options.py` says how one is declared."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from .._rpc.starting import ServerCommand
from .._wire.durations import check_duration
from .._wire.errors import InvalidArgsError
from .._wire.network.devtools_address import DevToolsAddress, is_local_search
from .._wire.public import public
from .base.option_checks import check_flags, check_fps, check_headers, instance_of
from .base.options import OptionSet, check_line, option


def _check_cdp_url(name: str, value: str) -> None:
    check_line(name, value.strip() if isinstance(value, str) else value)
    if not is_local_search(value):
        DevToolsAddress.parse(value)


def _ca_file_flag(path: str | os.PathLike[str]) -> list[str]:
    from .base.saving import absolute

    return [f"--ca-file={absolute(path)}"]


def _check_words(name: str, words: object) -> None:
    if isinstance(words, str) or not isinstance(words, Sequence):
        raise InvalidArgsError(f"{name} must be a list of strings")
    for word in words:
        check_line(f"each of {name}", word)


@public
class BrowserOptions(TypedDict, total=False):
    """The keyword arguments of `open_browser` and `start_browser`. None means the default."""

    backend: Annotated[
        Literal["chromium", "sketerm"] | None,
        option(
            "The server that drives the browser: the bundled Chromium engine, or a Sketerm. The "
            'default is `SKETERM_BACKEND`, or else `"chromium"`.',
            send=False,
        ),
    ]
    command: Annotated[
        ServerCommand | None,
        option(
            "The server's whole command line, in place of the backend's own.",
            instance_of(Sequence, "a list of arguments"),
            send=False,
            flag=False,
        ),
    ]
    executable: Annotated[
        str | os.PathLike[str] | None,
        option(
            "The path of Chromium, or of the `sketerm` program for that backend.",
            send=lambda path: [f"--executable={os.fspath(path)}"],
        ),
    ]
    chromium: Annotated[
        Literal["any", "full", "shell"] | None,
        option(
            'Which kind of Chromium to look for. `"any"`, the default, prefers the quicker '
            "headless shell.",
            engine_only=True,
        ),
    ]
    cdp_url: Annotated[
        str | None,
        option(
            "Attach to the running browser at this http or ws DevTools address, or `auto` for the "
            "local one. The path of its user data folder also works. Closing leaves its other tabs "
            "open.",
            _check_cdp_url,
            send=lambda _: [],
            engine_only=True,
        ),
    ]
    cdp_headers: Annotated[
        Mapping[str, str] | None,
        option(
            "HTTP headers for the DevTools connection to a running browser.",
            check_headers,
            send=lambda _: [],
            engine_only=True,
        ),
    ]
    tools: Annotated[
        Sequence[str] | None,
        option(
            "The groups of tools that the server offers, `browser` and `core` by default. An empty "
            "list offers all. `browser.session` calls those that have no method.",
            _check_words,
            send=lambda _: [],
            flag=False,
        ),
    ]
    server_args: Annotated[
        Sequence[str] | None,
        option(
            'More arguments for the server, such as `["--name", "work"]` for a Sketerm.',
            _check_words,
            send=list,
            flag=False,
        ),
    ]
    cwd: Annotated[
        str | os.PathLike[str] | None,
        option("The server's working directory.", send=False, flag=False),
    ]
    env: Annotated[
        Mapping[str, str | None] | None,
        option(
            "Environment variables to add for the server. None removes one.",
            instance_of(Mapping, "a mapping of names to values"),
            send=False,
            flag=False,
        ),
    ]
    data_dir: Annotated[
        str | os.PathLike[str] | None,
        option(
            "The folder in which profiles are stored.",
            send=lambda folder: [f"--data-dir={Path(folder).absolute()}"],
        ),
    ]
    headless: Annotated[
        bool | None,
        option(
            "Run with no window. True by default. On a Sketerm, False uses the user's own GUI.",
            send=False,
            flag=False,
        ),
    ]
    sandbox: Annotated[
        bool | None,
        option(
            "Whether to use Chromium's sandbox. True by default, except as root, where it cannot "
            "start.",
            send=lambda on: ["--sandbox" if on else "--no-sandbox"],
            engine_only=True,
        ),
    ]
    max_fps: Annotated[
        int | None,
        option(
            "The default maximum frame rate of streams.",
            check_fps,
            send=lambda cap: [f"--web-max-fps={cap}"],
            engine_only=True,
            flag=False,
        ),
    ]
    audio: Annotated[
        bool | None,
        option(
            "Let streams carry sound. The engine then runs a full Chromium, which is slower.",
            send=lambda on: ["--audio"] if on else [],
            flag=False,
        ),
    ]
    ca_file: Annotated[
        str | os.PathLike[str] | None,
        option(
            "Also trust the certificates in this PEM or DER file. Your own trust store is not "
            "touched. Linux only.",
            send=_ca_file_flag,
            engine_only=True,
        ),
    ]
    ignore_https_errors: Annotated[
        bool | None,
        option(
            "Accept any certificate, so that anyone on the way can read and change the pages.",
            send=lambda on: ["--ignore-https-errors"] if on else [],
            engine_only=True,
        ),
    ]
    extra_args: Annotated[
        Sequence[str] | None,
        option(
            "More command-line flags for Chromium. A flag can disable one of the library's "
            "protections.",
            check_flags,
            send=lambda flags: [f"--extra-arg={flag}" for flag in flags],
            engine_only=True,
        ),
    ]
    timeout: Annotated[
        float | None,
        option(
            "The default timeout of each call, 30 seconds unless given.", check_duration, send=False
        ),
    ]
    start_timeout: Annotated[
        float | None,
        option(
            "Seconds for the server to answer its handshake, 30 by default.",
            check_duration,
            send=False,
            flag=False,
        ),
    ]
    close_timeout: Annotated[
        float | None,
        option(
            "Seconds to wait for the server to exit before terminating it, 10 by default.",
            check_duration,
            send=False,
            flag=False,
        ),
    ]
    prelaunch: Annotated[
        bool | None,
        option(
            "Start Chromium at once, instead of with the first page. True by default.",
            send=False,
            flag=False,
        ),
    ]
    plain_wire: Annotated[
        bool | None,
        option(
            "Use only the features of Sketerm's protocol, even on the engine. For testing.",
            send=False,
            flag=False,
        ),
    ]


BROWSER_OPTIONS = OptionSet(BrowserOptions)
