"""Triangle surfaces of structures."""
