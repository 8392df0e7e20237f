"""Checking the CSS selectors that a caller gives."""

from collections.abc import Sequence

from ..errors import InvalidArgsError


def check_selector(selector: str | None) -> str | None:
    if selector is not None and not (isinstance(selector, str) and selector.strip()):
        raise InvalidArgsError(f"the selector must be a string of CSS, not {selector!r}")
    return selector


def exclusion(exclude: str | Sequence[str] | None) -> str | None:
    """One selector for all that `exclude=` names."""
    if exclude is None:
        return None
    selectors = exclude if isinstance(exclude, list | tuple) else [exclude]
    if not all(isinstance(selector, str) and selector.strip() for selector in selectors):
        raise InvalidArgsError(f"exclude must be a CSS selector or a list of them, not {exclude!r}")
    return ", ".join(map(str, selectors)) or None
