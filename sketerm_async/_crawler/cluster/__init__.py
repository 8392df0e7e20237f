"""Loading a crawl's pages on Dask: the caller's side, and the worker's."""
