"""The contract between client and server, with no I/O."""
