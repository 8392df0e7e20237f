"""A page's live pixels, cursor and sound."""
