"""Writes blocks as Markdown and as plain text."""
