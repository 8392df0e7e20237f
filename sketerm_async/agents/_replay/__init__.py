"""A run of the tools, kept as a program that does it again."""
