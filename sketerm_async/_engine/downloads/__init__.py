"""Files that a page or a caller downloads."""
