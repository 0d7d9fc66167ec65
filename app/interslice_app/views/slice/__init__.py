"""The three slice views."""
