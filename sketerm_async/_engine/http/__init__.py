"""HTTP as a client, and how its connections are made."""
