"""Records: a schema, the values that its types give, and `Page.extract`."""
