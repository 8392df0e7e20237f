"""Telling a bot manager's interstitial from the page that was asked for.

Vendors put their scripts and cookies on ordinary pages too, and articles quote their wording. So
markup counts only on a page with next to no text, and what is also found on ordinary pages counts
only with a status that refuses.
"""

import re
from typing import Literal, NamedTuple

import msgspec

from .._wire.page.navigation import Navigation

Kind = Literal["challenge", "block"]

_REFUSING = (401, 403, 405, 406, 429, 503)
_MAX_MARKUP = 600_000
_MAX_TEXT = 1500
# Far more than that text can have, as the Markdown has the words of frames too.
_MAX_WORDS = 1500
_HUMAN_CHECK = re.compile(
    r"(?:verify|verifying|confirm|prove) (?:that )?you(?:'re| are) "
    r"(?:a )?(?:human|not a (?:ro)?bot)"
    r"|are you a (?:robot|human)|checking your browser|unusual traffic from your",
    re.IGNORECASE,
)


class BotWall(msgspec.Struct, frozen=True):
    vendor: str | None
    kind: Kind

    def __str__(self) -> str:
        vendor = f" ({self.vendor})" if self.vendor else ""
        what = "check" if self.kind == "challenge" else "block"
        return f"a bot {what}{vendor} stood in for the page"


class _Sign(NamedTuple):
    vendor: str
    kind: Kind
    markup: tuple[str, ...] = ()
    header: tuple[str, str] | None = None
    only_if_refused: bool = False


# The first that fits decides. A header fits if its value contains the text.
_SIGNS = (
    _Sign(
        "cloudflare",
        "challenge",
        ("_cf_chl_opt", "cf-browser-verification"),
        ("cf-mitigated", "challenge"),
    ),
    _Sign(
        "cloudflare", "challenge", ("challenges.cloudflare.com/turnstile",), only_if_refused=True
    ),
    _Sign(
        "cloudflare",
        "block",
        ("you have been blocked</h1>", 'class="cf-error-code">10'),
        only_if_refused=True,
    ),
    _Sign("aws", "challenge", ("window.gokuProps",), ("x-amzn-waf-action", "")),
    _Sign("akamai", "challenge", ("sec-if-cpt-container", "sec-cpt-if", "bm-verify")),
    _Sign("datadome", "block", ("'t':'bv'", "t=bv&"), only_if_refused=True),
    _Sign("datadome", "challenge", ("captcha-delivery.com",), only_if_refused=True),
    _Sign("perimeterx", "challenge", ('id="px-captcha',)),
    _Sign("imperva", "block", ("Incapsula incident ID",)),
    _Sign("imperva", "challenge", ("Pardon Our Interruption</title>",)),
    _Sign("imperva", "challenge", ("/_Incapsula_Resource",), only_if_refused=True),
    _Sign("kasada", "challenge", ("window.KPSDK",), ("x-kpsdk-ct", ""), only_if_refused=True),
    _Sign("datadome", "block", header=("x-dd-b", ""), only_if_refused=True),
)
_CAPTCHAS = {
    "hcaptcha": ("hcaptcha.com/", "h-captcha"),
    "recaptcha": ("/recaptcha/", "g-recaptcha"),
}


def bot_wall(navigation: Navigation, html: str, markdown: str = "") -> BotWall | None:
    """What stands in for the page, if anything does. `markdown` is what was read of it."""
    refused = navigation.status in _REFUSING
    is_long = len(html) > _MAX_MARKUP or markdown.count(" ") > _MAX_WORDS
    markup = "" if is_long else html
    for sign in _SIGNS:
        if sign.only_if_refused and not refused:
            continue
        value = navigation.header(sign.header[0]) if sign.header else None
        if sign.header and value is not None and sign.header[1] in value.lower():
            return BotWall(sign.vendor, sign.kind)
        if any(text in markup for text in sign.markup) and _short_text(markup) is not None:
            return BotWall(sign.vendor, sign.kind)
    if navigation.status == 403 and "AkamaiGHost" in (navigation.header("server") or ""):
        return BotWall("akamai", "block")
    vendor = next((v for v, texts in _CAPTCHAS.items() if any(t in markup for t in texts)), None)
    if markup and (refused or vendor) and (text := _short_text(markup)) is not None:
        asks = _HUMAN_CHECK.search(text)
        return BotWall(vendor, "challenge") if asks or (refused and vendor) else None
    return None


def _short_text(html: str) -> str | None:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    tree.strip_tags(["head", "script", "style", "noscript", "template", "iframe"], recursive=True)
    text = " ".join(tree.text(separator=" ").split())
    return text if len(text) <= _MAX_TEXT else None
