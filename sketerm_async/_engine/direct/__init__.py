"""Loads with no browser: plain HTTP, by the policy, route and cookies that a tab would have."""
