"""Decides which blocks are the main content."""
