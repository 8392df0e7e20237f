"""Hooks into a page: events, interception, functions, scripts, the clock and requests."""
