"""Telling a sign-in form that stands in a page's place, and a link that logs out."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from ..results import CrawlResult

_IN = (
    r"log[ _-]?(?:in|on)|sign[ _-]?(?:in|on)|anmeld(?:en|ung)|connexion|se connecter"
    r"|iniciar[ _-]sesi[oó]n|inloggen|accedi|zaloguj|войти|вход|ログイン|登录|로그인"
)
_OUT = (
    r"log[ _-]?(?:me )?(?:out|off)|sign[ _-]?(?:out|off)|abmelden|ausloggen|(?:se )?d[ée]connecter"
    r"|d[ée]connexion|cerrar[ _-]sesi[oó]n|uitloggen|esci|sair|wyloguj|выйти|выход|ログアウト"
    r"|退出登录|로그아웃"
)
_SAYS_SIGN_IN = re.compile(rf"(?<![a-z])(?:{_IN})(?![a-z])", re.IGNORECASE)
_SIGN_IN_PLACE = re.compile(
    rf"(?<![a-z])(?:(?:user)?(?:{_IN})|sso|o?auth2?|authori[sz]e|authenticate|sessions?/new)(?![a-z])",
    re.IGNORECASE,
)
_OUT_PLACE = re.compile(rf"(?:\w*[_:.-]|do|user)?(?:{_OUT})(?:\.\w+)?", re.IGNORECASE)
SAYS_LOG_OUT = re.compile(rf"\W*(?:{_OUT})(?:\W*|\W+\S+\W*)", re.IGNORECASE).fullmatch
_PASSWORD = re.compile(r"""<input\s[^>]*?\btype\s*=\s*["']?password""", re.IGNORECASE)
_WAY_BACK = re.compile(r"next|return|redirect|continue|callback|goto|service|saml|from", re.I)
# A page with more Markdown than this has content besides its form.
_FORM_CHARS = 1500


def logs_out(url: str) -> bool:
    place = urlsplit(url)
    steps = unquote(f"{place.path.rstrip('/')}/{place.fragment}").rstrip("/").split("/")
    words = [steps[-1], *(word for pair in parse_qsl(place.query, True) for word in pair)]
    return any(_OUT_PLACE.fullmatch(word) for word in words)


def is_bounce(url: str, result: CrawlResult, *, was_content: bool) -> bool:
    """Whether the site answered `url` with a sign-in form.

    One at the same address counts only if content `was` there before, or is expected there.
    """
    asked, shown = urlsplit(url), urlsplit(result.final_url)
    asked_place, shown_place = (
        f"{each.path.rstrip('/')}#{each.fragment}" for each in (asked, shown)
    )
    # An address such as /auth/users/ only looks like a form's, if the form leads back to it.
    is_way_back = asked_place not in (shown_place, "#") and any(
        value.partition("?")[0].endswith(asked.path) for _, value in parse_qsl(shown.query)
    )
    asks_for_form = _SIGN_IN_PLACE.search(
        f"{asked.hostname}{asked_place}?{'&'.join(v for _, v in parse_qsl(asked.query))}"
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
    is_place = bool(_SIGN_IN_PLACE.search(f"{shown.hostname}{shown_place}?{shown.query}"))
    leads_back = any(_WAY_BACK.search(name) for name, _ in parse_qsl(shown.query))
    if _PASSWORD.search(result.html):
        return is_place or is_titled or leads_back or (is_short and was_content)
    # Many forms ask for the name first.
    return is_place and (leads_back or (is_titled and is_short and "<input" in result.html))
