"""The fetch service: one core on the pool, with an HTTP and an MCP front end."""
