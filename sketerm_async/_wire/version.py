"""The version that the package, the client and the engine report."""

__version__ = "0.3.0"

USER_AGENT = f"Mozilla/5.0 (compatible; sketerm-async/{__version__})"
