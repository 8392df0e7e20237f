"""Each tool's arguments, which the client sends and the engine reads."""
