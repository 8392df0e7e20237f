"""Stands in for the playwright package while its tests run."""
