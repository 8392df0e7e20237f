"""What a page may load, and holding it to that."""
