"""The binary page stream."""
