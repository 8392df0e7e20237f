"""The caller's scripts and loads in any frame."""
