"""A ready set of browser tools for async agent frameworks."""

from ._calls import ToolCall
from ._declarations import Tool
from ._form_tools import FieldValue
from ._secrets import Secret
from ._step_tools import Step
from ._tools import BrowserTools

__all__ = ["BrowserTools", "FieldValue", "Secret", "Step", "Tool", "ToolCall"]
