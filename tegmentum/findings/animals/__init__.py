"""The circuit fitted to published animals, and to sessions of its own. See `__main__` and `mouse`."""
