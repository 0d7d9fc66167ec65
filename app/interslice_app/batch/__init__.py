"""Segments a table of cases, on this computer or a cluster, and keeps their results up to date."""
