"""What every part of `Page` stands on: calls, options, loads and scripts."""
