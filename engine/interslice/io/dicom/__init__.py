"""Reads DICOM series, and reads and writes RTSTRUCT and SEG."""
