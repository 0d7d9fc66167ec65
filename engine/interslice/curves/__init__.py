"""Geometry on one slice: polylines, splines, and conversion between them and pixels."""
