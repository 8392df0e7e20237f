"""Locators, actions, popups and dialogs."""
