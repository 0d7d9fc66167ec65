"""Segments vessels automatically, after Wong and Chung (2005).

`search` does the slow half. It picks the region of interest (`roi`), fits a `mixture` to its
intensities, and gathers `evidence` on each voxel that could be vessel. `icm` then grows the vessels
among those candidates for any sensitivity. `segment` does both in one call, and `parameters` holds
the numbers that decide the accuracy.
"""
