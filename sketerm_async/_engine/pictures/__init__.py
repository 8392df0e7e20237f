"""Screenshots of a page."""
