"""The headers that a browser would send with a request."""

import asyncio
import contextlib
import sys

from ..._wire.arguments.opening import OpenOptions
from ..._wire.credentials import basic_authorization
from ..._wire.errors import UnavailableError
from ..._wire.network.kinds import ResourceType
from ..._wire.secrets.headers import CredentialScope, sort_headers
from ..._wire.urls import Url
from ..._wire.version import USER_AGENT
from ..chromium.discovery import find_chromium, is_shell, remembered_version
from ..engine import Engine
from ..tasks import Shared
from .compression import ACCEPTED
from .cookies import is_trustworthy

_PLATFORM = {
    "darwin": "Macintosh; Intel Mac OS X 10_15_7",
    "win32": "Windows NT 10.0; Win64; x64",
}.get(sys.platform, "X11; Linux x86_64")
_DOCUMENT_TYPES = (
    "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,"
    "*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"
)
# `Accept` and `Sec-Fetch-Dest`.
_BY_KIND = {
    ResourceType.DOCUMENT: (_DOCUMENT_TYPES, "document"),
    ResourceType.STYLESHEET: ("text/css,*/*;q=0.1", "style"),
}


def request_headers(
    url: Url,
    kind: ResourceType,
    arguments: OpenOptions,
    user_agent: str,
    cookies: str,
    login: str,
) -> list[tuple[bytes, bytes]]:
    accept, destination = _BY_KIND[kind]
    locale = arguments.locale or "en-US,en;q=0.9"
    headers = {"Host": url.authority, "User-Agent": user_agent, "Accept": accept}
    if kind is ResourceType.DOCUMENT:
        headers["Upgrade-Insecure-Requests"] = "1"
    if is_trustworthy(url):
        headers["Sec-Fetch-Dest"] = destination
        if kind is ResourceType.DOCUMENT:
            headers |= {"Sec-Fetch-Site": "none", "Sec-Fetch-Mode": "navigate"}
            headers["Sec-Fetch-User"] = "?1"
    headers |= {"Accept-Encoding": ACCEPTED, "Accept-Language": locale}
    if url.username or url.password:
        login = basic_authorization(url.username, url.password)
    if login:
        headers["Authorization"] = login
    public, credentials, _ = sort_headers(arguments.headers)
    pairs = [*headers.items(), *public.items()]
    scope = CredentialScope([arguments.url or ""], arguments.header_hosts)
    pairs += credentials.items() if credentials and scope.includes(url.href) else ()
    chosen = {name.lower(): (name, value.strip()) for name, value in pairs}
    chosen.pop("connection", None)
    if kind is not ResourceType.DOCUMENT:
        chosen.pop("referer", None)
    fields = [(name.encode(), value.encode(errors="replace")) for name, value in chosen.values()]
    return [*fields, (b"Cookie", cookies.encode("latin-1"))] if cookies else fields


def default_user_agent(engine: Engine) -> Shared[str]:
    """A service: that of the Chromium that would be started, or ours if there is none."""
    return engine.tasks.share(_ask_chromium(engine))


async def _ask_chromium(engine: Engine) -> str:
    settings = engine.settings
    with contextlib.suppress(UnavailableError, OSError):
        program = find_chromium(settings.chromium, settings.executable)
        if whole := await asyncio.to_thread(remembered_version, program):
            version = whole if is_shell(program) else f"{whole.partition('.')[0]}.0.0.0"
            name = "HeadlessChrome" if settings.headless else "Chrome"
            return (
                f"Mozilla/5.0 ({_PLATFORM}) AppleWebKit/537.36 (KHTML, like Gecko) "
                f"{name}/{version} Safari/537.36"
            )
    return USER_AGENT
