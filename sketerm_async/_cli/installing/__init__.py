"""Getting a browser: from the packages of the system, or by a download."""
