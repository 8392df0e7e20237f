"""`expect`."""

import inspect
import re

import sketerm_async as sk

from .common import Base, Wording, call, missing, options, translated

# `to_be_visible(visible=False)` is `not_to_be_visible()`, and so on.
OPPOSITES = ("visible", "enabled", "attached", "editable")


class Failed(AssertionError):
    def __str__(self):
        return self.args[0]


def in_its_own_case(expected):
    """Playwright's `ignore_case=False` also takes the flag off a pattern."""
    if isinstance(expected, re.Pattern):
        return re.compile(expected.pattern, expected.flags & ~re.IGNORECASE)
    return list(map(in_its_own_case, expected)) if isinstance(expected, list) else expected


class Assertions:
    def __init__(self, subject, message, timeout):
        with translated():
            self._raw, self._timeout = sk.expect(subject._raw, message), timeout

    def __getattr__(self, name):
        where = f"expect.{name.removeprefix('not_')}"

        @call
        async def check(*args, use_inner_text=None, **given):
            is_opposite = False in [given.pop(flag, None) for flag in OPPOSITES]
            method = getattr(self._raw.not_ if is_opposite else self._raw, name, None)
            taken = inspect.signature(method or missing(where)).parameters
            if "timeout" in taken:
                given.setdefault("timeout", self._timeout)
            if given.get("ignore_case") is False:
                args = map(in_its_own_case, args)
            try:
                await method(*args, **options(where, given, taken, value="expected"))
            except AssertionError as error:
                raise Failed(Wording(error)) from error

        return check


class Expect(Base):
    _timeout = None

    def __call__(self, subject, message=None):
        return Assertions(subject, message, self._timeout)

    def set_options(self, timeout=None):
        self._timeout = timeout


expect = Expect()
