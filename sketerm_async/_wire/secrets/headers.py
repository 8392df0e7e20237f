"""Which hosts get the caller's headers that carry a credential."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..network.hosts import HostEntry, is_private_host, parse_address
from ..page.cookies import Cookie
from ..urls import DEFAULT_PORTS, Url, split_url

_SHORTEST_PART = 12


class Headers(NamedTuple):
    """The caller's headers, by how they are sent."""

    public: dict[str, str]
    """To every host."""
    credentials: dict[str, str]
    """Where `CredentialScope.includes` says."""
    cookie: str
    """As cookies: see `CredentialScope.cookies`."""

    def __repr__(self) -> str:
        return "<Headers>"


def sort_headers(headers: Mapping[str, str] | None) -> Headers:
    if not headers:
        return Headers({}, {}, "")
    # Its patterns are slow to compile, and most pages have no headers of their own.
    from .names import is_credential_header

    public, credentials, cookie = {}, {}, ""
    for name, value in headers.items():
        if name.lower() == "cookie":
            cookie = value.strip()
        elif is_credential_header(name, value):
            credentials[name] = value.strip()
        else:
            public[name] = value
    return Headers(public, credentials, cookie)


def secrets_in_headers(headers: Mapping[str, str] | None) -> set[str]:
    """The texts to mask in an output, since a page can repeat a header or a part of one."""
    from .names import is_credential_header, is_secret_name

    found = set()
    for name, value in (headers or {}).items():
        if is_credential_header(name, value):
            parts = [value, *re.split(r"[ ;=]+", value)]
            found |= {part for part in parts if len(part) >= _SHORTEST_PART}
        if is_secret_name(name):
            found |= {value, value.rpartition(" ")[2]}
    return found


class CredentialScope:
    """The sites that the caller asked for, and the hosts of `header_hosts`.

    A site is one host, with or without `www.`, on one port. It may move from HTTP to HTTPS, and
    not back.
    """

    def __init__(self, urls: Sequence[str], header_hosts: Sequence[str] = ()) -> None:
        self.sites = [url for url in map(split_url, urls) if url.scheme in ("http", "https")]
        self._hosts = [HostEntry.parse(host) for host in header_hosts]

    def includes(self, url: str) -> bool:
        target = split_url(url)
        if target.scheme not in ("http", "https"):
            return False
        if any(_is_same_site(site, target) for site in self.sites):
            return True
        is_exposed = self._is_secure and target.scheme == "http"
        return any(
            entry.matches(target.host, target.port)
            and (not is_exposed or is_private_host(target.host))
            for entry in self._hosts
        )

    def headers_for(self, url: str, headers: Mapping[str, str]) -> Mapping[str, str]:
        """For a load of `url` that the caller did not choose, as a crawl's or a model's is."""
        return headers if self.includes(url) else sort_headers(headers).public

    def cookies(self, header: str) -> list[Cookie]:
        """A `Cookie` header as session cookies of these hosts."""
        domains = {_bracketed(host) for site in self.sites for host in _with_twin(site.host)}
        for entry in self._hosts:
            domains.add(f".{entry.host}" if isinstance(entry.host, str) else _bracketed(entry.host))
        pairs = [part.strip().partition("=") for part in header.split(";") if part.strip()]
        return [
            Cookie(
                name=name.strip() if has_name else "",
                value=(value if has_name else name).strip(),
                domain=domain,
                secure=self._is_secure or name.startswith(("__Host-", "__Secure-")),
            )
            for domain in sorted(domains)
            for name, has_name, value in pairs
        ]

    @property
    def _is_secure(self) -> bool:
        return bool(self.sites) and all(site.scheme == "https" for site in self.sites)


def _is_same_site(site: Url, target: Url) -> bool:
    if target.host not in _with_twin(site.host):
        return False
    if (site.scheme, site.port) == ("http", DEFAULT_PORTS["http"]) and target.scheme == "https":
        return target.port == DEFAULT_PORTS["https"]
    return (site.scheme, site.port) == (target.scheme, target.port)


def _with_twin(host: str) -> set[str]:
    bare = host.removeprefix("www.")
    return {host} if parse_address(host) else {bare, f"www.{bare}"}


def _bracketed(host: object) -> str:
    return f"[{host}]" if ":" in str(host) else str(host)
