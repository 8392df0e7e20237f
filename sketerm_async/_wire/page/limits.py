"""Limits that the client, the engine and the command line all hold."""

DEFAULT_VIEWPORT = (1280, 800)
MAX_VIEWPORT_SIDE = 16384
MAX_SCALE = 8
MAX_CHORDS = 64
MAX_FPS = 240
