"""Generated scans, for the welcome page and the demo."""
