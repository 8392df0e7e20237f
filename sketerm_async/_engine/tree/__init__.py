"""The accessibility tree, waits on it, and scripts whose results point into it."""
