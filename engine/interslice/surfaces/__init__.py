"""Markov surfaces: registration, cost fields, and the fill between key slices."""
