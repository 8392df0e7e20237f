"""One spelling for each page's address, so that a page is fetched once."""

import re
from collections.abc import Container

from ada_url import normalize_url

_TRACKING = re.compile(
    r"(?:utm|mtm|pk|hsa|mc)_\w+|[gd]clid|gclsrc|gad_(?:source|campaignid)|[gw]braid|_g[al]|srsltid"
    r"|(?:fb|y|tw|tt)clid|msclkid|igshid|li_fat_id|mkt_tok|_hs(?:enc|mi)|__hs(?:tc|sc|fp)",
    re.IGNORECASE,
)


def normalize(url: str) -> str | None:
    """`url` as the WHATWG standard spells it, or None unless it is a valid http(s) URL.

    Credentials go, since every URL is stored and shown. So does the fragment, unless it is a route
    of a single-page application (`#/inbox`, `#!inbox`).
    """
    try:
        href: str = normalize_url(url)
    except ValueError:
        return None
    if not href.startswith(("http://", "https://")):
        return None
    page, _, fragment = href.partition("#")
    if not (fragment.startswith(("/", "!")) and fragment.strip("/!")):
        href = page
    scheme, _, authority, rest = href.split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"


def simplest(url: str, anchor_keys: Container[str]) -> str:
    """A normalised URL with no tracking parameters, and the others in order of their names.

    `anchor_keys` are the parameters of a route that only say where to scroll.
    """
    page, mark, route = url.partition("#")
    page, route = _with_plain_query(page, ()), _with_plain_query(route, anchor_keys)
    return f"{page}{mark}{route}" if route.strip("/!") else page


def _with_plain_query(address: str, unwanted: Container[str]) -> str:
    path, _, query = address.partition("?")
    pairs = [(part.partition("=")[0], part) for part in query.split("&") if part]
    kept = [pair for pair in pairs if not (pair[0] in unwanted or _TRACKING.fullmatch(pair[0]))]
    # Repeats of one name keep their order, which may mean something.
    query = "&".join(part for _, part in sorted(kept, key=lambda pair: pair[0]))
    return f"{path}?{query}" if query else path


def host_of(url: str) -> str:
    """The host of a normalised URL, with its port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    """The scheme, host and port of a normalised URL."""
    return url[: url.index("/", len("https://"))]


def path_of(url: str) -> str:
    """All that follows the origin of a normalised URL."""
    return url[url.index("/", len("https://")) :]
