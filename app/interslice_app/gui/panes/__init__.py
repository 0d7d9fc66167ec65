"""The frames around the views, and their layout."""
