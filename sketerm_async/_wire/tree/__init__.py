"""Tree text: reading, writing and searching it."""
