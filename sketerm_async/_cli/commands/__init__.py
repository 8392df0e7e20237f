"""One thin module for each subcommand, which exposes `command`."""
