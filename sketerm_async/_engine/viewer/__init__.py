"""What a person at the viewer needs that a stream does not carry."""
