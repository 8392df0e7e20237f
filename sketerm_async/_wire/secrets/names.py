"""Telling a secret by the name that it goes under, or by its shape."""

import re

#: Parts of the names that frameworks give to a token against forged requests.
FORGERY_TOKEN = (
    r"csrf|xsrf|sesskey|sectok|_wpnonce|^_token$|^form[-_]?key$"
    r"|(?:authenticity|verification|security|forgery|form)[-_]?token"
)
_SECRET_NAME = re.compile(
    r"pass(w(or)?d|phrase|code)?(?![a-z])|password|passwort|pwd|secret|credential|cookie"
    rf"|{FORGERY_TOKEN}"
    r"|signature|assertion|(api|access|private|auth|subscription|license|functions)[-_]?key"
    r"|sess(ion)?[-_]?(id|key)|authorization|authentication$|saml(response|art)|code[-_]?verifier"
    r"|(?<![a-z])(t?otp|jwt|auth|bearer|p(as)?s?w|cv[cv]2?)\d?]?$"
    # A cursor is called a token too.
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)(?<!continuation)(?<!continuation_)token]?$",
    re.IGNORECASE,
)
# In a URL these name a secret only now and then, so their value decides.
_DOUBTFUL_NAME = re.compile(r"key|code|sig|sid|session|ticket", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w.~+/=:%|-]{16,}", re.ASCII)
_CREDENTIAL_WORD = re.compile(r"key|token|auth|session|login|access|bypass|client-id|\bsid\b")
_SCHEME = re.compile(r"(?:basic|bearer|digest|negotiate|token) \S", re.IGNORECASE)
# Their values can look like tokens, and are meant for every server.
_PUBLIC_HEADER = re.compile(
    r"accept.*|if-.*|sec-.*|referer|user-agent|trace(parent|state)|baggage|(x-)?b3.*|sentry-trace"
    r"|(x-)?(request|correlation|trace)-id"
)


def is_secret_name(name: str) -> bool:
    """Whether a header, a parameter, a form field or a JSON member of this name is a secret."""
    # It only says that credentials may be sent.
    return not name.lower().startswith("access-control-") and bool(_SECRET_NAME.search(name))


def is_secret_parameter(name: str, value: str) -> bool:
    """As `is_secret_name`, and also `key`, `code` and the like if they hold a token."""
    return is_secret_name(name) or bool(_DOUBTFUL_NAME.fullmatch(name) and is_token(value))


def is_token(value: str) -> bool:
    """Whether `value` is long and random enough to be nothing else wherever it shows."""
    return _TOKEN.fullmatch(value) is not None


def is_credential_header(name: str, value: str) -> bool:
    """Whether a header that the caller set may prove who they are. In doubt it does."""
    name, value = name.lower(), value.strip()
    if _PUBLIC_HEADER.fullmatch(name):
        return False
    by_name = is_secret_name(name) or _CREDENTIAL_WORD.search(name)
    return bool(by_name or _SCHEME.match(value) or is_token(value))
