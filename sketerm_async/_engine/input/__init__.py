"""Locators, actions and what they set off."""
