"""A caller's hooks into its pages: events, interception, scripts, and recorded traffic."""
