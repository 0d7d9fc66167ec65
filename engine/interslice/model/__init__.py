"""The immutable record of what a user has drawn and what has been filled. It needs no OpenCL."""
