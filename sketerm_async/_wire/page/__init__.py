"""Loads, waits, cookies, dialogs, script values and files."""
