"""Fit a circuit's parameters to an animal's choices or dopamine, and score it on held-out data."""
