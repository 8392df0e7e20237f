"""A ready set of browser tools for async agent frameworks."""

from ._form_tools import FieldValue
from ._secrets import Secret
from ._tools import BrowserTools, Tool

__all__ = ["BrowserTools", "FieldValue", "Secret", "Tool"]
