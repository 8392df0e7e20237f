"""What a locator matches in a scripted page."""

import re
from collections.abc import Callable, Sequence

import lxml.etree

from .._wire.errors import InvalidArgsError, StaleRefError
from .._wire.input.locators import Match, Step
from ._document import Document, Element, is_visible, role_of, text_of

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_SYNONYMS = {"img": "image", "searchbox": "textbox", "spinbutton": "textbox"}
_NO_TEXT = ("html", "head", "title", "script", "style", "template")


def locate(document: Document, steps: Sequence[Step], root: Element | None = None) -> list[Element]:
    found = [document.root if root is None else root]
    for step in steps:
        match step.by:
            case "nth":
                found = found[step.index :][:1] if step.index >= -len(found) else []
            case "filter":
                found = [each for each in found if _passes(document, step, each) != step.negate]
            case "or" | "and":
                others = set(locate(document, step.has or (), root))
                both = others.union(found) if step.by == "or" else others.intersection(found)
                found = [each for each in document.root.iter() if each in both]
            case "within":
                inner = (one for each in found for one in locate(document, step.has or (), each))
                found = list(dict.fromkeys(inner))
            case "id":
                if (element := document.element(step.id)) is None:
                    raise StaleRefError(f"node [{step.id}] has left the page")
                found = [element]
            case _:
                found = _search(document, step, found)
    return found


def has_state(element: Element, state: str) -> bool:
    inherited = state == "disabled" and bool(element.xpath("ancestor::fieldset[@disabled]"))
    return element.get(state) is not None or element.get(f"aria-{state}") == "true" or inherited


def _search(document: Document, step: Step, within: list[Element]) -> list[Element]:
    inside = {each for parent in within for each in parent.iterdescendants(lxml.etree.Element)}
    if step.by == "xpath":
        inside = {each for parent in within for each in _xpath(document, parent, step.xpath or "")}
    elif step.by == "css":
        # No style sheet engine here knows the focus.
        chosen = [document.focused] if step.css == ":focus" else document.select(step.css or "")
        inside = (inside | {document.root} & set(within)) & set(chosen)
    candidates = [each for each in document.root.iter() if each in inside]
    match step.by:
        case "role":
            candidates = [each for each in candidates if _has_role(each, step)]
            return _best(candidates, step.text, lambda e: document.name_of(e, role_of(e) or ""))
        case "label":
            return _best(candidates, step.text, document.label_of)
        case "placeholder":
            return _best(candidates, step.text, lambda each: each.get("placeholder", ""))
        case "attribute":
            named = [each for each in candidates if each.get(step.name) is not None]
            return _best(named, step.text, lambda each: each.get(step.name))
        case "text":
            found = _best([e for e in candidates if e.tag not in _NO_TEXT], step.text, text_of)
            outer = {above for each in found for above in each.iterancestors()}
            return [each for each in found if each not in outer]
    return candidates


def _xpath(document: Document, parent: Element, path: str) -> list[Element]:
    relative = f".{path}" if path.startswith("/") and parent is not document.root else path
    try:
        found = parent.xpath(relative)
    except lxml.etree.XPathError as error:
        raise InvalidArgsError(f"invalid XPath {path!r}: {error}") from None
    return [each for each in found if hasattr(each, "tag")] if isinstance(found, list) else []


def _has_role(element: Element, step: Step) -> bool:
    role, wanted = (_SYNONYMS.get(name or "", name) for name in (role_of(element), step.role))
    level = element.get("aria-level") or element.tag.removeprefix("h")
    return (
        role == wanted
        and (step.hidden or is_visible(element))
        and str(step.level or level) == level
        and all(has_state(element, name) == holds for name, holds in (step.states or {}).items())
    )


def _passes(document: Document, step: Step, element: Element) -> bool:
    if step.has:
        return bool(locate(document, step.has, element))
    return bool(_rank(step.text, text_of(element))) if step.text else is_visible(element)


def _best(
    elements: list[Element], match: Match | None, text: Callable[[Element], str]
) -> list[Element]:
    if match is None:
        return elements
    ranks = [_rank(match, text(each)) for each in elements]
    best = max([1, *ranks])
    return [each for each, rank in zip(elements, ranks, strict=True) if rank == best]


def _rank(match: Match, text: str) -> int:
    """0 for no match. A whole text beats one that only contains what is wanted."""
    text, wanted = " ".join(text.split()), " ".join(match.text.split())
    if match.mode == "regex":
        source = re.sub(r"\(\?<(?=\w)", "(?P<", match.text)
        source = source.replace("(?<![^])", r"\A").replace("(?![^])", r"\Z")
        return bool(re.search(source, text, sum(_FLAGS[flag] for flag in match.flags)))
    if match.mode in ("exact", "own"):
        return text == wanted
    is_whole = match.mode == "best" and text.casefold() == wanted.casefold()
    return (wanted.casefold() in text.casefold()) + is_whole
