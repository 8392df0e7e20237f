"""A page's policy, captures, logs and downloads."""
