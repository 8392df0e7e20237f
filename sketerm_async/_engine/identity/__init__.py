"""Contexts, profiles, and their cookies and storage."""
