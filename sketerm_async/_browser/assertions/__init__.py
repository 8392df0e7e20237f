"""`expect`: assertions that wait for the page."""
