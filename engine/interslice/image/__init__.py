"""Scans in memory: their voxels, and the grid that places them in the patient."""
