"""A tab's console, requests and captured bodies."""
