"""Telling a sign-in form that stands in a page's place."""

import re
from urllib.parse import parse_qsl

from ..._wire.urls import split_url
from ..results import CrawlResult

_IN = (
    r"log[ _-]?(?:in|on)|sign[ _-]?(?:in|on)|anmeld(?:en|ung)|connexion|se connecter"
    r"|iniciar[ _-]sesi[oó]n|inloggen|accedi|zaloguj|войти|вход|ログイン|登录|로그인"
)
_SAYS_SIGN_IN = re.compile(rf"(?<![a-z])(?:{_IN})(?![a-z])", re.IGNORECASE)
_SIGN_IN_PLACE = re.compile(
    rf"(?<![a-z])(?:(?:user)?(?:{_IN})|sso|o?auth2?|authori[sz]e|authenticate|sessions?/new)(?![a-z])",
    re.IGNORECASE,
)
_PASSWORD = re.compile(r"""<input\s[^>]*?\btype\s*=\s*["']?password""", re.IGNORECASE)
_WAY_BACK = re.compile(r"next|return|redirect|continue|callback|goto|service|saml|from", re.I)
# A page with more Markdown than this has content besides its form.
_FORM_CHARS = 1500


def is_sign_in_redirect(url: str, target: str) -> bool:
    """By the addresses alone, for a target that is not to be loaded."""
    return not _SIGN_IN_PLACE.search(url) and bool(_SIGN_IN_PLACE.search(target.partition("?")[0]))


def asks_to_sign_in(url: str, result: CrawlResult, *, was_content: bool) -> bool:
    """Whether the site answered `url` with a sign-in form.

    One at the same address counts only if content `was` there before, or is expected there.
    """
    if url == result.final_url and not was_content:
        return False
    asked, shown = split_url(url), split_url(result.final_url)
    asked_place, shown_place = (
        f"{each.path.rstrip('/')}#{each.fragment}" for each in (asked, shown)
    )
    # An address such as /auth/users/ only looks like a form's, if the form leads back to it.
    is_way_back = asked_place not in (shown_place, "#") and any(
        value.partition("?")[0].endswith(asked.path) for _, value in parse_qsl(shown.query)
    )
    asks_for_form = _SIGN_IN_PLACE.search(
        f"{asked.host}{asked_place}?{'&'.join(v for _, v in parse_qsl(asked.query))}"
    )
    if not (result.ok or result.status in (401, 403)) or (asks_for_form and not is_way_back):
        return False
    has_moved = asked_place != shown_place or bool(_SIGN_IN_PLACE.search(shown.query))
    if not (has_moved or was_content):
        return False
    is_short = len(result.markdown or "") < _FORM_CHARS
    is_titled = bool(_SAYS_SIGN_IN.search(result.title))
    if not has_moved:
        return is_short and is_titled and bool(_PASSWORD.search(result.html))
    is_place = bool(_SIGN_IN_PLACE.search(f"{shown.host}{shown_place}?{shown.query}"))
    leads_back = any(_WAY_BACK.search(name) for name, _ in parse_qsl(shown.query))
    if _PASSWORD.search(result.html):
        return is_place or is_titled or leads_back or (is_short and was_content)
    # Many forms ask for the name first.
    return is_place and (leads_back or (is_titled and is_short and "<input" in result.html))
