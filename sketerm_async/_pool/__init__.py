"""A bounded set of tabs, with its queue and retry."""
