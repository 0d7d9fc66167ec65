"""Corrections by hand: the brush, the live wire, and redrawing part of a curve."""
