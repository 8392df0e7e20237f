"""A browser that somebody else runs, reached over a WebSocket."""
