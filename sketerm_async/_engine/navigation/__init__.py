"""Opening, steering and closing tabs."""
