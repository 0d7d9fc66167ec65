"""Fills the slices between key slices, with Markov cost fields on registered slices."""
