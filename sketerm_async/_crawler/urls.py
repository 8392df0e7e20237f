"""One spelling for each page's address, so that a page is fetched once."""

import re
from collections.abc import Container
from functools import lru_cache

from .._wire.credentials import without_credentials
from .._wire.errors import InvalidArgsError
from .._wire.urls import normalize_url, split_url

# By their whole names: `pk_id`, `mc_version` and `utm_zone` choose what a page shows.
_TRACKING = re.compile(
    r"(?:utm|mtm|pk)_(?:source|medium|campaign|term|content|keyword|kwd|cid)"
    r"|utm_(?:id|name|reader|referrer|source_platform|creative_format|marketing_tactic)"
    r"|mtm_(?:group|placement)|pk_vid|mc_[ce]id|hsa_(?:acc|cam|grp|ad|src|tgt|kw|mt|net|ver|la|ol)"
    r"|[gd]clid|gclsrc|gad_(?:source|campaignid)|[gw]braid|_g[al]|srsltid"
    r"|(?:fb|y|tw|tt)clid|msclkid|igshid|li_fat_id|mkt_tok|_hs(?:enc|mi)|__hs(?:tc|sc|fp)",
    re.IGNORECASE,
)
_PARAMETER = re.compile(r"[?&;]([^=&;#?/]+)=?([^&;#?]*)")
_PARAMETERS = re.compile(r"\?[^#]*|;[^/?#]*")


@lru_cache(4096)
def normalize(url: str) -> str | None:
    """`url` as the WHATWG standard spells it, or None unless it is a valid http(s) URL.

    Credentials go, since every URL is stored and shown. So does the fragment, unless it is a route
    of a single-page application (`#/inbox`, `#!inbox`).
    """
    href = normalize_url(url)
    if not href.startswith(("http://", "https://")):
        return None
    page, _, fragment = href.partition("#")
    if not (fragment.startswith(("/", "!")) and fragment.strip("/!")):
        href = page
    scheme, _, authority, rest = href.split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"


def checked_url(text: object) -> str:
    """`normalize` for a URL that the caller gave."""
    url = normalize(text) if isinstance(text, str) else None
    if url is None:
        shown = without_credentials(text)[:200] if isinstance(text, str) else text
        raise InvalidArgsError(f"{shown!r} is not an http:// or https:// URL")
    if "@" in str(text) and ((parsed := split_url(str(text))).username or parsed.password):
        raise InvalidArgsError(
            f"{url} was given with credentials, which would be saved with the crawl: "
            "send an Authorization header, or use a profile"
        )
    return url


def without_tracking(url: str, anchor_keys: Container[str]) -> str:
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


def parameters_of(url: str) -> list[tuple[str, str]]:
    """The names and values, as written, of its query, its route's query and its `;` parameters."""
    return _PARAMETER.findall(url) if "?" in url or ";" in url else []


def without_parameters(url: str) -> str:
    return _PARAMETERS.sub("", url) if "?" in url or ";" in url else url
