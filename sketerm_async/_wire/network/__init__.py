"""Policies, routes and captures."""
