"""Dates that a page shows as an age, such as "8 minutes ago". That is wrong by the next day."""

import re

from ..tree.nodes import Node

_MAX_AGE = 40
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::[\d.]+)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?")
_YEAR = re.compile(r"(?:19|20)(?<!\d..)\d\d(?!\d)")
_AGE = re.compile(
    r"\bago\b|^(?:just )?now$|^(?:yesterday|today|last (?:week|month|year))\b"
    r"|^\d+ ?(?:[smhdwy]|mo)$"
    r"|^(?:about |in )?(?:\d+|an?) (?:sec|min|hour|hr|day|week|month|year)\w*\.?$"
    r"|^(?:vor|il y a|hace|há|hier|gestern|heute|ayer|hoy|ieri|oggi|вчера|сегодня)\b"
    r"|\b(?:fa|geleden|sedan|siden|temu|назад|önce|atrás|sitten)$|\d.*[前전]$|^昨",
    re.IGNORECASE,
)
_TOOLTIPS = ("title", "data-tooltip", "data-tooltip-content", "data-original-title", "aria-label")
# The words of a tooltip that come before its date.
_LEAD = re.compile(r"^\D* (?:at|on) (?=\w+\.? \d|\d)")


def date_of_age(node: Node) -> str:
    """The date to write in place of `node`, if it shows an age and has the date in its markup."""
    moment = _MOMENT.match(node.get("datetime")) if "datetime" in node.attrs else None
    tooltip = next(filter(_YEAR.search, filter(None, map(node.attrs.get, _TOOLTIPS))), "")
    if not (moment or tooltip) or len(text := node.text(_MAX_AGE)) > _MAX_AGE:
        return ""
    # A custom element writes its date anew for each visitor, in any language.
    is_custom = bool(moment) and "-" in node.tag
    if not is_custom and (_YEAR.search(text) or not _AGE.search(text)):
        return ""
    if not moment:
        return _LEAD.sub("", tooltip) if len(tooltip) < 2 * _MAX_AGE else ""
    day, time, zone = moment.groups()
    return " ".join(filter(None, (day, time, "UTC" if zone in ("Z", "+00:00") else zone)))
