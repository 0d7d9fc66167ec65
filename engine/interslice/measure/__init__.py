"""Measurements of structures, and their agreement with a reference."""
