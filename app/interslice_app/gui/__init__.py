"""The window, built from Qt widgets."""
