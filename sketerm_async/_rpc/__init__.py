"""The child process, its transport, and the MCP session on top of them."""
