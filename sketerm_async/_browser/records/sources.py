"""The forms in which a caller gives schemas. It is apart from them, which are slow to import."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

_OneSchema = Mapping[str, Any] | str | os.PathLike[str]
SchemaSource = _OneSchema | Sequence[_OneSchema]
"""A schema for `extract`: a dictionary, the path of a JSON or TOML file, or a list of those."""
