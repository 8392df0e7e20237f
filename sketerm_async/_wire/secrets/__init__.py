"""Telling what is a secret, and keeping it out of every output and from every other site."""
