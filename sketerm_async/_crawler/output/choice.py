"""Re-exports a type for the package's stub."""

from .options import OutputRows as OutputRows
