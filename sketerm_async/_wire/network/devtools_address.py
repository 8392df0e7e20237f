"""Where a running browser is. It may hold a token, so it travels in the environment."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

from ..credentials import basic_authorization
from ..errors import InvalidArgsError
from ..urls import DEFAULT_PORTS, split_url
from .hosts import join_host_port

URL_VARIABLE = "SKETERM_CDP_URL"
HEADERS_VARIABLE = "SKETERM_CDP_HEADERS"
AUTO = "auto"


class DevToolsAddress(NamedTuple):
    """`target` is the path with its query. Only `str()` is fit to be shown."""

    scheme: str
    host: str
    port: int
    target: str
    authorization: str | None = None

    def __repr__(self) -> str:
        return f"{self.scheme}://{join_host_port(self.host, self.port)}"

    @property
    def is_secure(self) -> bool:
        return self.scheme in ("https", "wss")

    @classmethod
    def parse(cls, text: str) -> Self:
        """A URL, `HOST:PORT` or a port. Its error does not quote the text."""
        text = text.strip()
        text = f"127.0.0.1:{text}" if text.isdecimal() else text
        text = f"http://{text}" if re.fullmatch(r"[^/?#]+:[0-9]+", text) else text
        url = split_url(text)
        if url.scheme in DEFAULT_PORTS and url.port is not None and re.fullmatch(r"[!-~]+", text):
            has_login = url.username or url.password
            login = basic_authorization(url.username, url.password) if has_login else None
            return cls(url.scheme, url.host, url.port, url.target, login)
        raise InvalidArgsError(
            'cdp_url must be an http, https, ws or wss address, "auto", or the whole path of a '
            "user data folder"
        )


def is_local_search(cdp_url: str) -> bool:
    """Whether the address is to be read from a `DevToolsActivePort` file."""
    return cdp_url.strip().lower() == AUTO or cdp_url.startswith(("/", "~"))


def headers_to_text(headers: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in headers.items())


def headers_from_text(text: str) -> dict[str, str]:
    lines = (line.partition(":") for line in text.split("\n") if line.strip())
    return {name.strip(): value.strip() for name, _, value in lines}
