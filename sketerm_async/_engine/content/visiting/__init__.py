"""The parts of a pool's visit that need nothing else of this folder."""
