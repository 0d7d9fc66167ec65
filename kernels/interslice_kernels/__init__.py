"""OpenCL kernels, the choice of a device, and typed launchers."""
