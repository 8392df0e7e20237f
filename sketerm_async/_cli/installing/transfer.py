"""Fetching a file through the user's proxy, with progress on standard error."""

import asyncio
import base64
import contextlib
import hashlib
import re
import sys
import urllib.request
from collections.abc import Callable, Iterator
from typing import IO

import click

from ..._engine.http.client import HttpClient, Response, redirect_target
from ..._engine.http.dialling import ByEnvironment, DialError, Direct
from ..._engine.http.heads import HttpError
from ..._wire.credentials import basic_authorization, without_credentials
from ..._wire.errors import InvalidArgsError
from ..._wire.network.environment import EnvironmentProxies, Upstream
from ..._wire.page.fetching import REDIRECT_STATUSES
from ..._wire.urls import Url, split_url
from ..._wire.version import USER_AGENT
from ..output import progress_bar, warn

_SILENCE = 60.0
_MAX_REDIRECTS = 10


def fetch(url: str, file: IO[bytes], *, limit: int, label: str | None = None) -> None:
    """Write all of `url` to `file`, or raise. Progress is shown under `label`, if there is one."""
    try:
        asyncio.run(_fetch(split_url(url), file, limit, label))
    except (OSError, ValueError, HttpError, DialError, InvalidArgsError) as error:
        raise click.ClickException(
            f"cannot download {without_credentials(url)}: {str(error) or 'it fell silent'}. Behind "
            "a firewall, set https_proxy, or SKETERM_BROWSER_MIRROR to a mirror."
        ) from None


async def _fetch(url: Url, file: IO[bytes], limit: int, label: str | None) -> None:
    with contextlib.closing(_client()) as client:
        for _ in range(_MAX_REDIRECTS):
            if url.scheme not in ("http", "https"):
                raise ValueError("it is no http or https address")
            async with (
                asyncio.timeout(_SILENCE) as silence,
                client.get(url, _fields(url)) as answer,
            ):
                head = answer.head
                if head.status == 200:
                    silence.reschedule(None)
                    await _copy(answer, file, limit, label)
                    return
            if head.status not in REDIRECT_STATUSES or not head.values("location"):
                raise ValueError(f"HTTP {head.status} {head.reason}".strip())
            was_secure, url = (
                url.scheme == "https",
                redirect_target(url, head.values("location")[0]),
            )
            if was_secure and url.scheme != "https":
                raise ValueError("it redirects to an address without TLS")
    raise ValueError("it redirects without end")


def _fields(url: Url) -> list[tuple[bytes, bytes]]:
    fields = {"Host": url.authority, "User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    if url.username:
        fields["Authorization"] = basic_authorization(url.username, url.password)
    return [(name.encode(), value.encode()) for name, value in fields.items()]


async def _copy(response: Response, file: IO[bytes], limit: int, label: str | None) -> None:
    expected = response.head.length
    size, digest = 0, hashlib.md5(usedforsecurity=False)
    with _progress(label, expected) as advance:
        while max(size, expected or 0) <= limit:
            try:
                async with asyncio.timeout(_SILENCE):
                    chunk = await response.read()
            except HttpError:
                raise ValueError(f"it broke off after {size:,} bytes") from None
            if not chunk:
                break
            size += len(chunk)
            file.write(chunk)
            digest.update(chunk)
            advance(len(chunk))
        else:
            raise ValueError(f"it is over the limit of {limit:,} bytes")
    stated = re.search(r"md5=([^\s,]+)", ",".join(response.head.values("x-goog-hash")))
    if stated and base64.b64decode(stated[1]) != digest.digest():
        raise ValueError("it does not have the checksum that the server states")


class _SystemProxies(EnvironmentProxies):
    """With the exceptions in the system's settings, and no others."""

    def upstream(self, host: str, port: int | None, *, secure: bool) -> Upstream | None:
        if urllib.request.proxy_bypass(f"{host}:{port}"):
            return None
        return self.secure if secure else self.plain


def _client() -> HttpClient:
    """On macOS and Windows, the system's settings stand in for the environment's."""
    named = {f"{scheme}_proxy": url for scheme, url in urllib.request.getproxies().items()}
    direct, proxies = Direct(lambda host, port: True), EnvironmentProxies.read(named)
    if proxies is None:
        return HttpClient(direct)
    return HttpClient(ByEnvironment(_SystemProxies(*proxies), direct, checks=False))


@contextlib.contextmanager
def _progress(label: str | None, total: int | None) -> Iterator[Callable[[int], object]]:
    if label:
        warn(f"downloading {label}{f' ({total / 1e6:.0f} MB)' if total else ''}")
    if not (label and sys.stderr.isatty()):
        yield lambda size: None
        return
    with progress_bar(total=total, unit="B", unit_scale=True) as bar:
        yield bar.update
