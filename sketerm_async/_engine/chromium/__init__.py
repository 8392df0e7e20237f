"""Finding and running Chromium, and talking to it."""
