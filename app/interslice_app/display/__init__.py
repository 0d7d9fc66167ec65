"""How scans and numbers are presented, for the window and the commands alike."""
