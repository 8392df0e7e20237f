"""Why a page did not load, in a person's words."""

from ..._wire.page.navigation import Navigation, Outcome
from ..._wire.urls import split_url

# By a part of Chromium's name for the error. The first that fits counts.
_CAUSES = {
    "PROXY": "The proxy on the way to {host} does not answer.",
    "TUNNEL": "The proxy could not reach {host}.",
    "NAME_": "There is no site called {host}. Check the address.",
    "REFUSED": "{host} refused the connection.",
    "TIMED_OUT": "{host} took too long to answer.",
    "DISCONNECTED": "There is no network connection.",
    "UNREACHABLE": "{host} cannot be reached.",
    "CERT_": "The certificate of {host} is not trusted, so this may not be the real site.",
    "SSL_": "No secure connection to {host} could be made.",
    "TOO_MANY_REDIRECTS": "{host} keeps sending the browser in a circle.",
    "UNSAFE_PORT": "Browsers do not open that port.",
    "EMPTY_RESPONSE": "{host} closed the connection without an answer.",
    "CONNECTION_": "The connection to {host} broke off.",
}


def problem_of(navigation: Navigation) -> str:
    """Empty if there is none, or if the site shows its own page about it."""
    host, error = split_url(navigation.url).authority or "The site", navigation.error or ""
    if navigation.outcome is Outcome.BLOCKED:
        return f"{host} is not allowed here."
    if navigation.outcome is Outcome.HTTP_ERROR and error:
        return f"{host} answered with error {navigation.status}, and no page."
    if navigation.outcome is not Outcome.NETWORK_ERROR:
        return ""
    cause = next((text for sign, text in _CAUSES.items() if sign in error), None)
    return (cause or "{host} could not be loaded.").format(host=host)


def asks_to_sign_in(navigation: Navigation) -> str | None:
    """The origin that wants an HTTP login, if one does."""
    challenge = (navigation.header("www-authenticate") or "").lower()
    if navigation.status != 401 or not any(kind in challenge for kind in ("basic", "digest")):
        return None
    return split_url(navigation.url).origin
