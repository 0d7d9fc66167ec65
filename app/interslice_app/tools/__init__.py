"""What the mouse does in the views, as state machines that are free of Qt."""
