"""The kinds of search in a tree. The arguments name them, and need not import the searches."""

from typing import Literal

QueryKind = Literal["find_text", "subtree", "focused", "form", "within_text"]
