"""Files that are not HTML: what kind each is, and its content as text."""
