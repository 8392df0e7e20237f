"""Long paths as Windows has them by default. Each Python under Wine imports this.

Wine lacks the limit on a path with no prefix, and cannot resolve a long path at all.
"""

import ntpath
import os
import sys

_ERROR_MORE_DATA = 234
_LONGEST = {"os.mkdir": 247} | dict.fromkeys(
    ("open", "os.rename", "os.link", "os.remove", "os.rmdir", "os.scandir", "sqlite3.connect"), 259
)


def _check(event, arguments):
    if event in _LONGEST:
        for path in arguments[: 2 if event in ("os.rename", "os.link") else 1]:
            if isinstance(path, str | os.PathLike):
                text = os.path.abspath(path)  # noqa: PTH100
                is_exempt = text.startswith("\\\\?\\") or ".pyc" in text or "bytecode" in text
                if len(text) > _LONGEST[event] and not is_exempt:
                    raise FileNotFoundError(2, "The path is too long", text)


def _final_name(path, ask=ntpath._getfinalpathname):
    try:
        return ask(path)
    except OSError as error:
        if error.winerror != _ERROR_MORE_DATA:
            raise
        return "\\\\?\\" + os.path.abspath(path).removeprefix("\\\\?\\")  # noqa: PTH100


sys.addaudithook(_check)
ntpath._getfinalpathname = _final_name
