"""Input events, keys, locators, and what each action consists of."""
