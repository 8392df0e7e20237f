"""A selector's text as steps: CSS, XPath, and Playwright's `engine=` parts joined by `>>`.

What Playwright adds to CSS itself, such as `:has-text()`, is read in the page by `selectors.js`.
"""

import re
from collections.abc import Callable, Iterator

from ..errors import InvalidArgsError
from .locators import MAX_STEPS, Match, Step, match_for

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_PATTERN = r"/(?:[^/\\]|\\.)+/[imsu]*"
# A quote opens a string, but in a text that did not start with one.
_PART = re.compile(
    rf"""\s*(\*?text\s*=\s*+(?!["'])(?:\\.|(?!>>).)*+|(?:\\.|{_QUOTED}|(?!>>).)*+)(>>|\Z)""",
    re.DOTALL,
)
_ENGINE = re.compile(r"(\*?)([A-Za-z_][\w:-]*)\s*=\s*(.*)", re.DOTALL)
_XPATH = re.compile(r"\(*(/(?!\*.*\*/)|\./|\.\.)")
_ROLE_OPTION = re.compile(
    rf"\s*\[\s*([\w-]+)\s*(?:([*^$]?=)\s*({_QUOTED}|{_PATTERN}|[^\]\s]+)\s*([is]?)\s*)?\]"
)
_ROLE_STATES = ("checked", "disabled", "expanded", "pressed", "selected")


def selector_steps(selector: str) -> tuple[Step, ...]:
    if not isinstance(selector, str) or not selector.strip():
        raise InvalidArgsError(f"a selector must be a string that is not empty, not {selector!r}")
    steps: list[Step] = []
    result = None
    for part in _parts(selector):
        if len(steps) == MAX_STEPS:
            raise InvalidArgsError(f"a locator may have at most {MAX_STEPS} steps")
        named = _ENGINE.fullmatch(part)
        steps.append(_named_step(named[2], named[3]) if named else _bare_step(part))
        if named and named[1]:
            if result:
                raise InvalidArgsError(f"only one part of {selector!r} may start with *")
            result = len(steps)
    # The part with a star is the result, and those after it are a condition on that.
    if result and steps[result:]:
        return (*steps[:result], Step(by="filter", has=tuple(steps[result:])))
    return tuple(steps)


def attribute_step(name: str, value: str) -> Step:
    """The elements whose attribute is exactly this."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][\w-]*", name):
        raise InvalidArgsError(f"{name!r} is not the name of an attribute")
    text = match_for(value, "exact").text
    quoted = re.sub(r'["\\\n\r\f]', lambda found: f"\\{ord(found[0]):x} ", text)
    return Step(by="css", css=f'[{name}="{quoted}"]')


def _parts(selector: str) -> Iterator[str]:
    for found in _PART.finditer(selector):
        if not (part := found[1].strip()):
            raise InvalidArgsError(f"{selector!r} has nothing on one side of a >>")
        # The space that ends an escape of CSS is part of it.
        yield found[1] if part.endswith("\\") else part
        if not found[2]:
            return


def _bare_step(part: str) -> Step:
    if re.fullmatch(_QUOTED, part, re.DOTALL):
        return _text_step(part)
    return Step(by="xpath", xpath=part) if _XPATH.match(part) else Step(by="css", css=part)


def _named_step(engine: str, body: str) -> Step:
    if engine not in _ENGINES:
        known = ", ".join(f"{name}=" for name in _ENGINES)
        raise InvalidArgsError(f"a selector cannot start with {engine}=; it may with {known}")
    if not body:
        raise InvalidArgsError(f"a selector needs something after {engine}=")
    return _ENGINES[engine](body)


def _unquoted(text: str) -> str:
    is_quoted = re.fullmatch(_QUOTED, text, re.DOTALL)
    return re.sub(r"\\(.)", r"\1", text[1:-1], flags=re.DOTALL) if is_quoted else text


def _pattern(text: str) -> Match | None:
    found = re.fullmatch(r"/(.+)/([gimsu]*)", text, re.DOTALL)
    return found and Match(found[1], "regex", found[2].replace("g", ""))


def _text_step(body: str) -> Step:
    if (text := _unquoted(body)) != body:
        return Step(by="text", text=Match(match_for(text, "exact").text, "own"))
    return Step(by="text", text=_pattern(body) or match_for(body, "contains"))


def _nth_step(body: str) -> Step:
    if not re.fullmatch(r"-?[0-9]{1,9}", body):
        raise InvalidArgsError(f"nth= takes a whole number, not {body!r}")
    return Step(by="nth", index=int(body))


def _truth(name: str, text: str | None) -> bool:
    if text not in (None, "true", "false"):
        raise InvalidArgsError(f"{name}= takes true or false, not {text!r}")
    return text != "false"


def _role_step(body: str) -> Step:
    found = re.fullmatch(rf"(?P<role>[A-Za-z-]+)(?:{_ROLE_OPTION.pattern})*+", body, re.DOTALL)
    if not found:
        raise InvalidArgsError(f'role= takes a form such as button[name="Save"], not {body!r}')
    name = level = None
    states, hidden = {}, False
    for option in _ROLE_OPTION.finditer(body):
        key, operator, value, case = option.groups()
        if key == "name" and value:
            name = _pattern(value) or _compared(_unquoted(value), operator, case == "i")
        elif key == "level" and re.fullmatch(r"[1-9][0-9]?", value or ""):
            level = int(value)
        elif key == "include-hidden":
            hidden = _truth(key, value)
        elif key in _ROLE_STATES:
            states[key] = _truth(key, value)
        else:
            raise InvalidArgsError(f"role= cannot use {option[0].strip()}")
    return Step(
        by="role", role=found["role"], text=name, level=level, states=states or None, hidden=hidden
    )


def _compared(text: str, operator: str, ignore_case: bool) -> Match:
    if operator == "=" and not ignore_case:
        return match_for(text, "exact")
    start, end = "^" * (operator in ("=", "^=")), "$" * (operator in ("=", "$="))
    return Match(start + re.escape(" ".join(text.split())) + end, "regex", "i" * ignore_case)


def _by_attribute(name: str) -> Callable[[str], Step]:
    return lambda body: attribute_step(name, _unquoted(body))


_ENGINES: dict[str, Callable[[str], Step]] = {
    "css": lambda body: Step(by="css", css=body),
    "xpath": lambda body: Step(by="xpath", xpath=body),
    "text": _text_step,
    "role": _role_step,
    "nth": _nth_step,
    "visible": lambda body: Step(by="filter", negate=not _truth("visible", body)),
    **{name: _by_attribute(name) for name in ("id", "data-testid", "data-test-id", "data-test")},
}
