"""Keeping secrets out of a trace. It is done last, so one learnt late is masked from the start."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from ..._wire.network.routes import Proxy
from ..._wire.page.redaction import is_secret_name, redact_url
from ..base.option_checks import to_credentials
from ..base.page_options import PageOptions

MASK = "••••"
_URL = re.compile(r"\b(?:https?|wss?|socks5h?)://[^\s\"'<>]+")
# A shorter one is masked only as a whole word, or every text would be full of holes.
_SHORT = 4
_SHORTEST_TOKEN = 12


def secrets_in(options: PageOptions) -> set[str]:
    found = set()
    for name, value in (options.get("headers") or {}).items():
        if is_secret_name(name) or name.lower().startswith("x-"):
            parts = [value, *re.split(r"[ ;=]+", value)]
            found |= {part for part in parts if len(part) >= _SHORTEST_TOKEN}
        if is_secret_name(name):
            found |= {value, value.rpartition(" ")[2]}
    if login := options.get("http_credentials"):
        found.add(to_credentials(login).password)
    if isinstance(route := options.get("route"), Proxy) and route.password:
        found.add(route.password)
    return found


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets if secret.strip() for form in _spellings(secret)}
        patterns = [
            re.escape(form) if len(form) >= _SHORT else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in sorted(forms, key=len, reverse=True)
        ]
        self._secret = re.compile("|".join(patterns) or "(?!)")

    def __call__(self, text: str) -> str:
        return _URL.sub(lambda url: redact_url(url[0]), self._secret.sub(MASK, text))


def _spellings(secret: str) -> set[str]:
    safe = secret.encode(errors="replace").decode()
    in_urls = {quote(safe), quote(safe, safe=""), quote(safe, safe="!'()*~"), quote_plus(safe)}
    in_code = {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
    return {secret, secret.strip(), repr(secret)[1:-1], *in_urls, *in_code}
