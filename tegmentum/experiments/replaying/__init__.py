"""Replay: the circuit lives through a real animal's events, or makes its choices."""
