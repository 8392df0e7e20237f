"""Divides the tree into blocks of text, each with the structure around it."""
