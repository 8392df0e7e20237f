"""`doctor --thorough`: holding a server to the wire that this client expects."""
