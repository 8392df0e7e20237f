"""Giving files to a page."""
