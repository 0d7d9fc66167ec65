"""Reading and writing scans, segmentations, meshes and projects."""
