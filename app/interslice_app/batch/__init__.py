"""Segments a table of cases, here or on a cluster, and keeps their results up to date."""
