"""Elements whose meaning is in their attributes: pictures, fields and numbered items."""

import re

from ..tree.conditions import media_matches
from ..tree.nodes import Node

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload")
_LAZY_SETS = ("data-srcset", "data-lazy-srcset")
_PLACEHOLDER = re.compile(
    r"data:(?<=^.{5})|placeholder|blank|spacer|lazy|loading|1x1|pixel|transparent"
)
_PICTURE = re.compile(r"(?=\S++\Z)[^{\"]+\.(?:jpe?g|png|webp|avif|gif|svg)(?:\?.*)?", re.IGNORECASE)
_MAX_SOURCES = 100
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s+(\d+(?:\.\d+)?)[wx]\b[^,]*|[^,]*)")
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)


def image_source(image: Node, picture: Node | None) -> str:
    """Where the real picture is, as written: not its placeholder, and at its largest size."""
    attrs, nodes = image.attrs, [image]
    if picture:
        sources = (
            e for e in picture.children[:_MAX_SOURCES] if type(e) is Node and e.tag == "source"
        )
        nodes[:0] = [each for each in sources if media_matches(each.get("media"))]
    for name in _LAZY_SOURCES:
        if name in attrs and _is_usable(url := image.get(name).strip()):
            return url
    for names in (_LAZY_SETS, ("srcset",)):
        for node in nodes:
            for name in names:
                if name in node.attrs and _is_usable(url := _largest(node.get(name))):
                    return url
    # Inline data is of no use to a reader, and a single pixel is a tracker.
    own = "" if "1" in (image.get("width"), image.get("height")) else image.get("src").strip()
    if not own or _PLACEHOLDER.search(own[:200]):
        # Every lazy loader has its own name for the attribute.
        data = (image.get(name) for name in image.attrs if name.startswith("data-"))
        own = next(filter(_PICTURE.fullmatch, data), own)
    return own if _is_usable(own) else ""


def _is_usable(url: str) -> bool:
    return url not in ("", "true", "false", "1") and not url.startswith(("data:", "blob:"))


def _largest(srcset: str) -> str:
    if not srcset or srcset.startswith("data:"):
        return ""
    candidates = _CANDIDATE.findall(srcset[:20_000])
    return str(max(candidates, key=lambda each: float(each[1] or 1), default=[""])[0])


def field_text(field: Node, has_label: bool) -> str:
    kind = field.get("type").lower() if field.tag == "input" else field.tag
    if kind == "hidden":
        return ""
    if kind in ("submit", "button", "reset"):
        return field.get("value")
    if kind == "image":
        return field.get("alt")
    name = "" if has_label else field.get("aria-label") or field.get("placeholder")
    if kind in ("checkbox", "radio"):
        return f"[{'x' if 'checked' in field.attrs else ' '}] {name}"
    if kind == "select":
        options = [node for node in field.descendants() if node.tag == "option"]
        chosen = [option for option in options if "selected" in option.attrs]
        if "multiple" not in field.attrs:
            chosen = chosen[-1:] or options[:1]
        value = ", ".join(option.get("label") or option.text() for option in chosen)
    elif kind == "textarea":
        value = "".join(child for child in field.children if isinstance(child, str))
    else:
        value = field.get("value")
    if value and (kind == "password" or "-password" in field.get("autocomplete").lower()):
        value = "(hidden)"
    return (name and f"{name}: ") + (value or "(empty)")


def integer(text: str, default: int) -> int:
    text = text.strip()
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else default


def numeral(number: int, kind: str) -> str:
    """`number` as a list of `type=kind` shows it."""
    text = ""
    if kind in ("a", "A") and number > 0:
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif kind in ("i", "I") and 0 < number < 4000:
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    else:
        return str(number)
    return text.upper() if kind.isupper() else text
