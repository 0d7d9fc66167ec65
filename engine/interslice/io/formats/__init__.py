"""One module for each file format other than DICOM and projects."""
