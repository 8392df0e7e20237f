"""A page as one tree of nodes, from a browser or from stored HTML."""
