"""The panels beside and below the views."""
