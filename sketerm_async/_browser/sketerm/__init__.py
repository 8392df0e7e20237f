"""The backend for a Sketerm, or any server that has only its wire, with all the fallbacks."""
