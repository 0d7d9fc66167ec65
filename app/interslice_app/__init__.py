"""The Interslice window and command line."""
