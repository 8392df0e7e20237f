"""The crawler: a frontier on disk, a polite scheduler, and loaders on a pool or a cluster."""
