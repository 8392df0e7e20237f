"""The caller's login, which only the sites that the caller named may get."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._pool.fetch_options import FetchOptions
from .._wire.secrets.headers import CredentialScope, sort_headers
from .._wire.urls import split_url

_LOGIN_OPTIONS = ("profile", "profile_dir", "storage_state", "http_credentials")


def has_login(options: Mapping[str, Any]) -> bool:
    headers = sort_headers(options.get("headers"))
    return any(map(options.get, _LOGIN_OPTIONS)) or bool(headers.credentials or headers.cookie)


class Logins:
    """A pool gives a login to the site of each URL that it loads, and most are only links."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        # The origins, by their host without `www.`.
        self._named: dict[str, set[str]] = {}
        self._first = ""
        headers = sort_headers(options.get("headers"))
        self._public = headers.public if headers.credentials or headers.cookie else None

    def add_sites(self, urls: Iterable[str]) -> None:
        for url in map(split_url, () if self._public is None else urls):
            self._first = self._first or url.origin
            self._named.setdefault(url.host.removeprefix("www."), set()).add(url.origin)

    def options_for(self, url: str) -> FetchOptions:
        """What to lay over the crawl's options for a load of `url`."""
        if self._public is None:
            return {}
        named = self._named.get(split_url(url).host.removeprefix("www."), ())
        scope = CredentialScope([*named, self._first], self._options.get("header_hosts") or ())
        return {} if scope.includes(url) else {"headers": self._public}
