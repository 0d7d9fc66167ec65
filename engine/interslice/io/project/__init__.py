"""The project file, and finding the scan that it belongs to."""
