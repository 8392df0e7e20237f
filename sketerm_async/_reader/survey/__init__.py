"""The evidence on whether a page needs a browser: its markup, and its scripts."""
