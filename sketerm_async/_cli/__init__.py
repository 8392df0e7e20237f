"""The `sketerm-async` command: one thin module per subcommand, each exposing `command`."""
