"""Routes over Sketerm's own tools, for a server without our extensions."""
