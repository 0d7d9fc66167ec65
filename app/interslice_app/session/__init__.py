"""The open scan and the work on it, free of Qt."""
