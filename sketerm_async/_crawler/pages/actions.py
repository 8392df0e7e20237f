"""Telling a link that logs out or changes something, by its address or by what it says.

With a login, to follow one is to do it. In doubt a link counts as one, and the report lists it.
"""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote_plus

from ..._wire.secrets.names import FORGERY_TOKEN
from ..urls import parameters_of, path_of, without_parameters

LOG_OUT = "log_out"
CHANGES_STATE = "changes_state"

_OUT = (
    r"log[ _-]?(?:me )?(?:out|off)|sign[ _-]?(?:out|off)|abmelden|ausloggen|(?:se )?d[ée]connecter"
    r"|d[ée]connexion|cerrar[ _-]sesi[oó]n|uitloggen|esci|sair|wyloguj|выйти|выход|ログアウト"
    r"|退出登录|로그아웃"
)
_VERBS = (
    r"delete|del|remove|destroy|erase|purge|wipe|discard|revoke|cancel|reset|revert|rollback"
    r"|approve|unapprove|reject|decline|accept|dismiss|toggle|(?:en|dis)able|(?:de|re)?activate"
    r"|(?:un)?(?:subscribe|suspend|publish|install)|un(?:follow|watch|star|like|block|ban|lock|link"
    r"|pin|archive|trash)|(?:up|down)vote|regenerate|resend|restart|reboot|shutdown|terminate"
    r"|impersonate|reopen|refund|mark[ _-]?(?:all[ _-]?)?(?:as[ _-]?)?(?:un)?(?:read|done|spam)"
    r"|(?:add|move)[ _-]?to[ _-]?(?:cart|basket|bag|wish[ _-]?list|favou?rites|trash)"
    r"|(?:empty|clear)[ _-]?(?:trash|cart|basket|cache|all|history|logs?)"
    r"|l(?:ö|oe)schen|entfernen|stornieren|supprimer|effacer|annuler|eliminar?|borrar|cancelar"
    r"|excluir|apagar|remover|rimuovi|verwijder(?:en)?|usuń|удалить|отменить|削除(?:する)?|删除|삭제"
)
# Nouns too, as in /archive/2024 and /watch?v=1. They count after a thing's id, or as an action.
_MAYBE_VERBS = (
    r"archive|trash|restore|close|lock|block|ban|star|like|follow|watch|vote|pin|flag|hide|mute"
    r"|confirm|complete|clear|clone|duplicate|join|leave|merge|start|stop|run|retry|send|pay|drop"
)
_ANY_VERB = re.compile(f"{_VERBS}|{_MAYBE_VERBS}")
_VERB = re.compile(_VERBS)
_WITH_OBJECT = re.compile(rf"(?:[a-z]+[_:.-]|do)?(?:{_VERBS})(?:[_:.-][a-z]+){{0,2}}")
_RUN_TOGETHER = re.compile(r"(?:delete|remove|destroy)(?!d|r|s\b)[a-z]+|[a-z]+(?:delete|remove)")
_OUT_PLACE = re.compile(rf"(?:\w*[_:.-]|do|user)?(?:{_OUT})(?:\.\w+)?")
_SAYS_LOG_OUT = re.compile(rf"\W*(?:{_OUT})(?:\W*|\W+\S+\W*)")
_SAYS_CHANGE = re.compile(rf"\W*(?:(?:{_VERBS})(?: \S+){{0,2}}|\S+ (?:löschen|entfernen))\W*")
_ACTION_NAME = re.compile(r"_?(?:action|act|do|op|cmd|command|task|method|mode)")
_SEARCH_NAME = re.compile(r"q|s|query|search|term|tag|title|page|filter|type|tab|status|state")
# A server asks for one of these only where a request changes something.
_FORGERY_TOKEN = re.compile(f"{FORGERY_TOKEN}|nonce")
# What a link that has no words of its own looks like: by its classes, its icon or its picture.
_LOOKS_LIKE_CHANGE = re.compile(
    r"(?<![a-z])(?:trash|trashcan|del|delete|remove|destroy|eraser?|ban|drop|danger|destructive"
    r"|times|xmark|toggle|thumbs?[_-]?(?:up|down)|(?:up|down)vote|power[_-]?off)(?![a-z])|[🗑❌✖✕✗✘×]"
)
_LOOKS_LIKE_LOG_OUT = re.compile(
    rf"(?<![a-z])(?:{_OUT}|right-from-bracket|box-arrow-right)(?![a-z])"
)
_IS_DANGEROUS = re.compile(
    r"(?:(?:btn|button|is|js|action)[_-]+(?:outline-)?)(?:danger|destructive|delete|remove)"
    r"|(?:delete|remove)(?:[_-]?(?:link|btn|button))?|submitdelete"
)
_TELLING_ATTRIBUTES = (
    *("data-action", "data-tooltip", "data-tip", "data-title"),
    *("data-original-title", "data-bs-title", "data-bs-original-title"),
)
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "up-method", "method")
# Beside a form's button, such a link only returns to the page before.
_LEADS_BACK = ("cancel", "reset", "discard", "annuler", "cancelar", "отменить")
_ARTICLE_ENDINGS = (".html", ".htm", ".md", ".pdf")
_SCRIPT_ENDING = re.compile(r"\.(?:php|aspx?|jsp|do|action|cgi)$")

# Every address that `action_of_url` names has a match of this, or a query.
MAY_BE_ACTION = f"(?i:{_OUT}|{_VERBS}|{_MAYBE_VERBS}|[?;%])"


def action_of_url(url: str) -> str | None:
    """`LOG_OUT`, `CHANGES_STATE` or None."""
    steps = [_words(step) for step in re.split("[/#!]", without_parameters(path_of(url))) if step]
    pairs = [(_words(name), _words(value)) for name, value in parameters_of(url)]
    in_query = [word for pair in pairs for word in pair]
    if any(_OUT_PLACE.fullmatch(word) for word in (*steps[-1:], *in_query)):
        return LOG_OUT
    return CHANGES_STATE if _path_changes(steps, bool(pairs)) or _query_changes(pairs) else None


def action_of_link(
    url: str, names: Iterable[str], attrs: Mapping[str, str | None], look: str = ""
) -> str | None:
    """By a link's text, label and title, and by what its attributes tell a script to do.

    `look` has the names of its icons, if it shows nothing else.
    """
    said = (*names, *(attrs.get(name) or "" for name in _TELLING_ATTRIBUTES))
    texts, look = [" ".join(name.lower().split()) for name in said], _words(look)
    if any(map(_SAYS_LOG_OUT.fullmatch, texts)) or _LOOKS_LIKE_LOG_OUT.search(look):
        return LOG_OUT
    classes = (attrs.get("class") or "").lower().split()
    if _LOOKS_LIKE_CHANGE.search(look) or any(map(_IS_DANGEROUS.fullmatch, classes)):
        return CHANGES_STATE
    method = next(filter(None, map(attrs.get, _METHODS)), "get")
    is_confirmed = "confirm(" in (attrs.get("onclick") or "") or any(
        name.endswith("-confirm") or name in ("hx-delete", "hx-post", "hx-put", "hx-patch")
        for name in attrs
    )
    if is_confirmed or method.lower() != "get":
        return CHANGES_STATE
    path = path_of(url).lower()
    has_id = "?" in path or any(map(str.isdigit, path))
    for text in texts:
        # "Delete a project" may be the title of a manual's page, which its address then repeats.
        is_title = text.count(" ") > 1 and text.replace(" ", "-") in path
        if text in _LEADS_BACK and "?" not in path:
            continue
        if _SAYS_CHANGE.fullmatch(text) and not (is_title or path.endswith(_ARTICLE_ENDINGS)):
            return CHANGES_STATE
        # A wiki's link repeats the name of its page, and DokuWiki's home page is called "start".
        is_name = text == "archive" or parameters_of(path) in ([("id", text)], [("title", text)])
        if has_id and "?" in path and not is_name and _ANY_VERB.fullmatch(text):
            return CHANGES_STATE
    return None


def _words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", unquote_plus(text)).lower()


def _path_changes(steps: list[str], has_query: bool) -> bool:
    is_id = [any(map(str.isdigit, step)) for step in steps]
    for at, written in list(enumerate(steps))[-3:]:
        step = _SCRIPT_ENDING.sub("", written)
        is_applied = has_query or any(is_id)
        if _VERB.fullmatch(step) or _RUN_TOGETHER.fullmatch(step):
            if is_applied or at >= len(steps) - 2:
                return True
        elif _WITH_OBJECT.fullmatch(step):
            if is_applied or (step.count("-") <= 1 and not step.endswith(_ARTICLE_ENDINGS)):
                return True
        elif at and is_id[at - 1] and at == len(steps) - 1 and _ANY_VERB.fullmatch(step):
            return True
    return False


def _query_changes(pairs: list[tuple[str, str]]) -> bool:
    def says_so(word: str) -> bool:
        return bool(_WITH_OBJECT.fullmatch(word) or _RUN_TOGETHER.fullmatch(word))

    return any(
        says_so(name)
        or _FORGERY_TOKEN.search(name)
        or (says_so(value) and not _SEARCH_NAME.fullmatch(name))
        or (_ACTION_NAME.fullmatch(name) and _ANY_VERB.fullmatch(value))
        for name, value in pairs
    )
