"""Tabs, their frames, requests and loads, and what every tool is built on."""
