"""Browsers, pages and everything that hangs off them."""
