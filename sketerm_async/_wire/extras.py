"""The optional parts of an install, and the error for one that is missing."""

from importlib.util import find_spec
from typing import Literal

from .._platform import console
from .errors import UnavailableError

Extra = Literal["dask", "documents", "mcp", "serve", "tables", "testing", "trio"]

# The modules that each extra installs. A test holds this to `pyproject.toml`.
MODULES: dict[Extra, tuple[str, ...]] = {
    "dask": ("distributed",),
    "documents": ("anydoc", "liteparse", "lxml", "olefile", "pdf_inspector"),
    "mcp": ("mcp",),
    "serve": ("hypercorn", "mmh3", "prometheus_client", "starlette"),
    "tables": ("pyarrow", "xlsxwriter"),
    "testing": ("cssselect", "fastjsonschema", "lxml"),
    "trio": ("trio",),
}


def is_installed(extra: Extra) -> bool:
    return all(map(find_spec, MODULES[extra]))


def install_command(extra: Extra) -> str:
    return f"pip install {console.QUOTE}sketerm-async[{extra}]{console.QUOTE}"


def require_extra(extra: Extra, feature: str) -> None:
    """Raise `UnavailableError`, with the command to run, unless `extra` is installed."""
    if not is_installed(extra):
        raise UnavailableError(
            f"{feature} needs the {extra} extra: {install_command(extra)}", retryable=False
        )
