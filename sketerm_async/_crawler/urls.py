"""One spelling for each page's address, so that a page is fetched once."""

from ada_url import normalize_url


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


def host_of(url: str) -> str:
    """The host of a normalised URL, with its port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    """The scheme, host and port of a normalised URL."""
    return url[: url.index("/", len("https://"))]


def path_of(url: str) -> str:
    """All that follows the origin of a normalised URL."""
    return url[url.index("/", len("https://")) :]
