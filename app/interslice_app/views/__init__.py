"""The slice views and the 3D view. VTK renders off screen, and Qt shows the picture."""
