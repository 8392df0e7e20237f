"""A record of what was done to pages, as one HTML file."""
