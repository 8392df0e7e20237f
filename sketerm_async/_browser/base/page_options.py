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
    """The keyword arguments of `open_page` and `new_page`, and of contexts, pools and crawls.

    None means the default, or the value that the context or the pool was given.
    """

    timeout: Annotated[
        float | None,
        option(
            "Seconds to wait for the first load. After that the page opens anyway, and "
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
        option("The value of `forced-colors`, for high-contrast modes.", needs="engine"),
    ]
    contrast: Annotated[
        Literal["more", "no-preference"] | None,
        option("The value of `prefers-contrast`.", needs="engine"),
    ]
    max_fps: Annotated[
        int | None,
        option(
            "The maximum frame rate of the page's stream, from 1 to 240.",
            check_fps,
            needs="web_max_fps",
            echoed=True,
            flag=False,
        ),
    ]
    headers: Annotated[
        Mapping[str, str] | None,
        option(
            "Extra HTTP headers for the page's requests. A header with a credential goes only to "
            "the site that you navigate to, a `Cookie` becomes that site's cookies, and a "
            "`Referer` goes only with your own navigations.",
            check_headers,
            send=lambda headers: {"headers": dict(headers) or None},
            needs="engine",
        ),
    ]
    header_hosts: Annotated[
        Sequence[str] | None,
        option(
            "Other hosts that may receive the headers with credentials. Each is `name` or "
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
        option("The locale to emulate, such as `de-DE`.", unsent="", needs="engine"),
    ]
    timezone: Annotated[
        str | None,
        option("The time zone to emulate, such as `Asia/Tokyo`.", unsent="", needs="engine"),
    ]
    max_document_bytes: Annotated[
        int | None,
        option(
            "The maximum uncompressed size of a document, or of a script, style sheet or data that "
            "it loads. A larger one closes the page with `TooLargeError`.",
            _check_size,
            needs="engine",
        ),
    ]
    accept_downloads: Annotated[
        bool | None,
        option(
            "Whether the page may start downloads. True by default.",
            unsent=True,
            needs="engine",
        ),
    ]
    download_dir: Annotated[
        str | os.PathLike[str] | None,
        option(
            "The folder to save downloads in. By default they are deleted when the browser closes.",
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
            "The directory of a profile, in place of a profile's name.",
            send=lambda folder: {"profile_dir": str(Path(folder).absolute())},
            needs="engine",
        ),
    ]
    keep_session_cookies: Annotated[
        bool | None,
        option(
            "Also store the profile's session cookies, which have no expiry. The profile remembers "
            "this choice.",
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
            "Initial cookies, storage and passkeys: Playwright's JSON, or its path.",
            instance_of((Mapping, str, os.PathLike), 'a path, or an object with "cookies"'),
            send=lambda source: {"storage_state": load_state(source)},
            needs="engine",
        ),
    ]
    policy: Annotated[
        NetworkPolicy | None,
        option(
            "Which hosts and resources the page may load, and how much.",
            instance_of(NetworkPolicy, "a NetworkPolicy"),
            send=lambda policy: {"policy": policy_request(policy)},
            flag=False,
        ),
    ]
    capture: Annotated[
        CaptureFilter | None,
        option(
            "Which response bodies to keep for `page.capture`.",
            instance_of(CaptureFilter, "a CaptureFilter"),
            send=lambda wanted: {"capture": filter_request(wanted)},
            needs="web_capture",
            flag=False,
        ),
    ]
    route: Annotated[
        str | Proxy | None,
        option(
            'How to connect: `"direct"`, `"tor"`, `"via:HOST"` (over ssh), `"proxy:URL"`, or a '
            "`Proxy`. By default, the proxy that the environment names, if any.",
            lambda _, route: describe_route(route),
            send=_route,
        ),
    ]
    skip_resources: Annotated[
        Sequence[str] | None,
        option(
            "Resource types to block, such as `image`, `font` or `media`. Needs no policy.",
            lambda _, types: check_skipped_types(types),
            send=lambda types: {"skip_resources": check_skipped_types(types)},
            needs="engine",
        ),
    ]
    block_urls: Annotated[
        Sequence[str] | None,
        option(
            "URL patterns of subresources to block, such as `*://*.ads.test/*`.",
            lambda _, patterns: check_url_patterns(patterns),
            send=lambda patterns: {"block_urls": check_url_patterns(patterns)},
            needs="engine",
        ),
    ]
    filter_lists: Annotated[
        Sequence[str | os.PathLike[str]] | None,
        option(
            "Ad-blocking lists to apply: paths of Adblock Plus lists or hosts files.",
            check_paths,
            send=_filter_lists,
            needs="engine",
        ),
    ]
    base_url: Annotated[
        str | None,
        option(
            "The base for relative URLs in navigations, requests, URL patterns and `expect`.",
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
            "Scripts to run before the page's own, in each document and worker. Each is "
            "JavaScript, or a `Path`.",
            instance_of((Sequence, os.PathLike), "a list of scripts"),
            send=lambda scripts: {"init_scripts": read_scripts(scripts)},
            needs="engine",
        ),
    ]
    javascript: Annotated[
        bool | None,
        option(
            "Whether the page's own scripts run. True by default. `evaluate` works either way, but "
            "with False its timers do not fire.",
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
            "Whether the page may use service workers. True by default.",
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
            "Use a phone's layout, which obeys the viewport `meta` tag.",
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
        option("Start offline. See `set_offline`.", unsent=False, needs="engine", flag=False),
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
            "Permissions to grant, such as `geolocation` or `notifications`. A page with no "
            "profile or context becomes `ephemeral`.",
            string_tuple,
            send=lambda names: {"permissions": tuple(names)},
            needs="engine",
        ),
    ]
    http_credentials: Annotated[
        HttpCredentials | tuple[str, str] | Mapping[str, str] | None,
        option(
            "A user name and password for one origin's HTTP authentication. A page with no profile "
            "or context becomes `ephemeral`, since Chromium remembers the login.",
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
        option(
            "Keep cookies, tokens and passwords in the recorded HAR file.",
            unsent=False,
            needs="engine",
        ),
    ]
    replay_har: Annotated[
        str | os.PathLike[str] | None,
        option(
            "Answer requests from this HAR file, or a zip of one, with no network. A request that "
            "is not in it fails.",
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
