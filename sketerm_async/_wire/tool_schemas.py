"""Sketerm's tools by name, each with its `inputSchema` and `outputSchema`."""

import json
from collections.abc import Mapping
from importlib import resources
from typing import Any

TOOLS: Mapping[str, Any] = json.loads(
    resources.files(__package__).joinpath("tools.json").read_bytes()
)["tools"]
