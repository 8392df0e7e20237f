"""Recording traffic as HAR files, and replaying it."""
