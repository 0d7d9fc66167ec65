"""What the left mouse button does in a slice view, as state machines free of Qt."""
