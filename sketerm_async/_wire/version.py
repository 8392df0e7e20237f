"""The version that the package, the client and the engine report."""

__version__ = "0.1.0"
