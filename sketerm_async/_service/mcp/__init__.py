"""The MCP front end, and the reading of the pages that it holds."""
