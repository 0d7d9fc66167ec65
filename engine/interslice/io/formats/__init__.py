"""A module for each format in the table of `registry`, except DICOM and projects."""
