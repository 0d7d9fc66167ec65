"""The open scan and the work on it. Nothing here uses Qt."""
