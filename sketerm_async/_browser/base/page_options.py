"""The options of `open_page` and `new_page`. `options.py` says how one is declared."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, TypeVar

import msgspec

from ..._wire.durations import check_duration
from ..._wire.errors import InvalidArgsError
from ..._wire.network.blocking import check_skipped_types, check_url_patterns, string_tuple
from ..._wire.network.capture import CaptureFilter, filter_request
from ..._wire.network.hosts import HostEntry
from ..._wire.network.policy import NetworkPolicy, policy_request
from ..._wire.network.routes import Credentials, Proxy, describe_route
from ..._wire.page.navigation import WaitUntil
from ..._wire.page.profile_names import check_profile_name
from ..._wire.page.surroundings import Geolocation, HttpCredentials, find_device
from ..._wire.public import public
from ..._wire.secrets.headers import secrets_in_headers
from .option_checks import (
    check_base_url,
    check_fps,
    check_headers,
    check_paths,
    check_scale,
    check_viewport,
    instance_of,
    read_scripts,
)
from .options import OptionSet, option
from .saving import absolute
from .storage_state import load_state

S = TypeVar("S", bound=msgspec.Struct)


def to_geolocation(value: object) -> Geolocation:
    """From one, from Playwright's dictionary, or from `(latitude, longitude)`."""
    return _to_struct("geolocation", value, Geolocation)


def to_credentials(value: object) -> HttpCredentials:
    """From one, from Playwright's dictionary, or from `(username, password)`."""
    credentials = _to_struct("http_credentials", value, HttpCredentials)
    if credentials.origin is not None:
        check_base_url("the origin of http_credentials", credentials.origin)
    return credentials


def _to_struct(name: str, value: object, shape: type[S]) -> S:
    fields = shape.__struct_fields__
    if isinstance(value, shape):
        value = msgspec.structs.asdict(value)
    elif isinstance(value, tuple | list) and len(value) <= len(fields):
        value = dict(zip(fields, value, strict=False))
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise InvalidArgsError(f"{name} must have {' and '.join(fields[:2])}: {error}") from None


def _route(route: str | Proxy) -> dict[str, Any]:
    if isinstance(route, Proxy) and route.username is not None:
        login = Credentials(route.username, route.password or "")
        return {"route": describe_route(route), "route_credentials": login}
    return {"route": describe_route(route)}


def _check_size(name: str, size: object) -> None:
    if type(size) is not int or size < 1:
        raise InvalidArgsError(f"{name} must be a whole number of bytes, 1 or more, not {size!r}")


def _filter_lists(paths: Any) -> dict[str, Any]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return {"filter_lists": tuple(str(absolute(path)) for path in listed)}


@public
class PageOptions(TypedDict, total=False):
    """What `open_page`, `new_page`, a context, a pool and a crawl take for their pages.

    None means the default, or what the context or the pool was given.
    """

    timeout: Annotated[
        float | None,
        option(
            "Seconds for the first load. When they run out the page is still opened, and "
            "`page.navigation.settled` is false.",
            check_duration,
            send=False,
        ),
    ]
    wait_until: Annotated[
        WaitUntil | None, option('When the page counts as loaded, `"load"` by default.')
    ]
    snapshot: Annotated[
        bool | None,
        option(
            "Take a snapshot in the call that opens the page, as `page.first_snapshot`.",
            send=lambda on: {"snapshot": "full" if on else "none"},
            flag=False,
        ),
    ]
    viewport: Annotated[
        tuple[int, int] | None,
        option(
            "Width and height in CSS pixels, 1280 by 800 by default.",
            lambda _, size: check_viewport(size),
            send=lambda size: dict(zip(("width", "height"), check_viewport(size), strict=True)),
        ),
    ]
    device_scale_factor: Annotated[
        float | None, option("Device pixels per CSS pixel.", check_scale)
    ]
    color_scheme: Annotated[
        Literal["light", "dark"] | None,
        option("The value of `prefers-color-scheme`.", echoed=True),
    ]
    reduced_motion: Annotated[
        Literal["reduce", "no-preference"] | None,
        option("The value of `prefers-reduced-motion`.", echoed=True),
    ]
    forced_colors: Annotated[
        Literal["active", "none"] | None,
        option("Whether the page is shown in a high-contrast mode.", needs="engine"),
    ]
    contrast: Annotated[
        Literal["more", "no-preference"] | None,
        option("Whether the page is asked for more contrast.", needs="engine"),
    ]
    max_fps: Annotated[
        int | None,
        option(
            "The cap on the frame rate of the page's stream, from 1 to 240.",
            check_fps,
            needs="web_max_fps",
            echoed=True,
            flag=False,
        ),
    ]
    headers: Annotated[
        Mapping[str, str] | None,
        option(
            "Sent with the page's requests. One that carries a credential goes only to the site "
            "that you ask for, a `Cookie` becomes that site's cookies, and a `Referer` goes only "
            "with the loads that you ask for.",
            check_headers,
            send=lambda headers: {"headers": dict(headers) or None},
            needs="engine",
        ),
    ]
    header_hosts: Annotated[
        Sequence[str] | None,
        option(
            "More hosts that get the headers that carry credentials. Each is `name` or "
            "`name:port`, and a name includes its subdomains.",
            lambda name, hosts: [HostEntry.parse(host) for host in string_tuple(name, hosts)],
            send=lambda hosts: {"header_hosts": string_tuple("header_hosts", hosts)},
            needs="engine",
        ),
    ]
    user_agent: Annotated[
        str | None,
        option(
            "The `User-Agent` header and `navigator.userAgent`.",
            unsent="",
            needs="engine",
        ),
    ]
    locale: Annotated[
        str | None,
        option("A language tag such as `de-DE`.", unsent="", needs="engine"),
    ]
    timezone: Annotated[
        str | None,
        option("A zone name such as `Asia/Tokyo`.", unsent="", needs="engine"),
    ]
    max_document_bytes: Annotated[
        int | None,
        option(
            "The most bytes, unpacked, of a document or of a script, style sheet or data that it "
            "loads. Past that the page is closed with `TooLargeError`. Engine only.",
            _check_size,
            needs="engine",
        ),
    ]
    accept_downloads: Annotated[
        bool | None,
        option(
            "Whether the page may start downloads, as it may by default. Engine only.",
            unsent=True,
            needs="engine",
        ),
    ]
    download_dir: Annotated[
        str | os.PathLike[str] | None,
        option(
            "Where to keep downloads. By default they last until the browser closes. Engine only.",
            send=lambda folder: {"download_dir": str(absolute(folder))},
            needs="engine",
        ),
    ]
    profile: Annotated[
        str | None,
        option(
            "The name of a stored profile, which keeps a login across runs.",
            lambda _, name: check_profile_name(name),
            echoed=True,
        ),
    ]
    profile_dir: Annotated[
        str | os.PathLike[str] | None,
        option(
            "A profile in a directory of your choice.",
            send=lambda folder: {"profile_dir": str(Path(folder).absolute())},
            needs="engine",
        ),
    ]
    keep_session_cookies: Annotated[
        bool | None,
        option(
            "Store the profile's cookies that have no expiry too. The profile remembers this "
            "choice.",
            needs="engine",
        ),
    ]
    ephemeral: Annotated[
        bool | None,
        option(
            "Give each page its own temporary cookies and storage.",
            unsent=False,
        ),
    ]
    storage_state: Annotated[
        Mapping[str, Any] | str | os.PathLike[str] | None,
        option(
            "Cookies, storage and passkeys to start with: Playwright's JSON, or its path.",
            instance_of((Mapping, str, os.PathLike), 'a path, or an object with "cookies"'),
            send=lambda source: {"storage_state": load_state(source)},
            needs="engine",
        ),
    ]
    policy: Annotated[
        NetworkPolicy | None,
        option(
            "What the page may load, and its budgets.",
            instance_of(NetworkPolicy, "a NetworkPolicy"),
            send=lambda policy: {"policy": policy_request(policy)},
            flag=False,
        ),
    ]
    capture: Annotated[
        CaptureFilter | None,
        option(
            "The responses to keep for `page.capture`.",
            instance_of(CaptureFilter, "a CaptureFilter"),
            send=lambda wanted: {"capture": filter_request(wanted)},
            needs="web_capture",
            flag=False,
        ),
    ]
    route: Annotated[
        str | Proxy | None,
        option(
            '`"direct"`, `"tor"`, `"via:HOST"` (over ssh), `"proxy:URL"`, or a `Proxy`. '
            "By default, the proxy that the environment names, if any.",
            lambda _, route: describe_route(route),
            send=_route,
        ),
    ]
    skip_resources: Annotated[
        Sequence[str] | None,
        option(
            "Types not to load, such as `image`, `font` or `media`. Needs no policy.",
            lambda _, types: check_skipped_types(types),
            send=lambda types: {"skip_resources": check_skipped_types(types)},
            needs="engine",
        ),
    ]
    block_urls: Annotated[
        Sequence[str] | None,
        option(
            "URL patterns of subresources not to load, such as `*://*.ads.test/*`.",
            lambda _, patterns: check_url_patterns(patterns),
            send=lambda patterns: {"block_urls": check_url_patterns(patterns)},
            needs="engine",
        ),
    ]
    filter_lists: Annotated[
        Sequence[str | os.PathLike[str]] | None,
        option(
            "Paths of lists in Adblock Plus syntax, or of hosts files, to block ads by.",
            check_paths,
            send=_filter_lists,
            needs="engine",
        ),
    ]
    base_url: Annotated[
        str | None,
        option(
            "The base of relative URLs, in loads, requests, patterns and `expect`.",
            check_base_url,
            send=False,
            flag=False,
        ),
    ]
    test_id_attribute: Annotated[
        str | None,
        option(
            "The attribute that `get_by_test_id` reads, `data-testid` by default.",
            send=False,
            flag=False,
        ),
    ]
    init_scripts: Annotated[
        Sequence[str | os.PathLike[str]] | None,
        option(
            "Scripts that run first in each document and worker. Each is JavaScript, or a `Path`.",
            instance_of((Sequence, os.PathLike), "a list of scripts"),
            send=lambda scripts: {"init_scripts": read_scripts(scripts)},
            needs="engine",
        ),
    ]
    javascript: Annotated[
        bool | None,
        option(
            "Whether the page's own scripts run, as they do by default. `evaluate` works either "
            "way, but timers that it sets do not fire.",
            unsent=True,
            needs="engine",
        ),
    ]
    bypass_csp: Annotated[
        bool | None,
        option("Ignore the page's Content-Security-Policy.", unsent=False, needs="engine"),
    ]
    service_workers: Annotated[
        bool | None,
        option(
            "Whether the page may use service workers, as it may by default.",
            unsent=True,
            needs="engine",
        ),
    ]
    device: Annotated[
        str | None,
        option(
            "A phone or tablet to emulate, such as `phone`, `iPhone 15` or `Pixel 7 landscape`. It "
            "sets the viewport, scale, user agent, `is_mobile` and `has_touch`, unless given.",
            lambda _, name: find_device(name),
            send=False,
        ),
    ]
    is_mobile: Annotated[
        bool | None,
        option(
            "Lay the page out as a phone does, by its viewport tag.",
            unsent=False,
            needs="engine",
        ),
    ]
    has_touch: Annotated[
        bool | None,
        option("Give the page a touch screen, for `tap`.", unsent=False, needs="engine"),
    ]
    offline: Annotated[
        bool | None,
        option("Start with no network.", unsent=False, needs="engine", flag=False),
    ]
    geolocation: Annotated[
        Geolocation | tuple[float, float] | Mapping[str, float] | None,
        option(
            "The position to report to the page. It also needs the permission `geolocation`.",
            lambda _, place: to_geolocation(place),
            send=lambda place: {"geolocation": to_geolocation(place)},
            needs="engine",
        ),
    ]
    permissions: Annotated[
        Sequence[str] | None,
        option(
            "What to grant, such as `geolocation` or `notifications`. A page that has no "
            "identity of its own gets an ephemeral one.",
            string_tuple,
            send=lambda names: {"permissions": tuple(names)},
            needs="engine",
        ),
    ]
    http_credentials: Annotated[
        HttpCredentials | tuple[str, str] | Mapping[str, str] | None,
        option(
            "A login for one origin's HTTP sign-in. A page that has no identity of its own gets "
            "an ephemeral one, since Chromium remembers the login.",
            lambda _, login: to_credentials(login),
            send=lambda login: {"http_credentials": to_credentials(login)},
            needs="engine",
        ),
    ]
    record_har: Annotated[
        str | os.PathLike[str] | None,
        option(
            "Write the traffic to this HAR file as the page closes. A context's pages share one.",
            send=lambda path: {"record_har": str(absolute(path))},
            needs="engine",
        ),
    ]
    record_har_credentials: Annotated[
        bool | None,
        option("Keep cookies, tokens and passwords in that file.", unsent=False, needs="engine"),
    ]
    replay_har: Annotated[
        str | os.PathLike[str] | None,
        option(
            "Answer from this HAR file, or zip of one, with no network. What it lacks fails.",
            send=lambda path: {"replay_har": str(absolute(path))},
            needs="engine",
        ),
    ]


PAGE_OPTIONS = OptionSet(PageOptions)


def secrets_in(options: PageOptions) -> set[str]:
    """The passwords and tokens among `options`, which no output may show."""
    found = secrets_in_headers(options.get("headers"))
    if login := options.get("http_credentials"):
        found.add(to_credentials(login).password)
    if isinstance(route := options.get("route"), Proxy) and route.password:
        found.add(route.password)
    return found
