"""The OpenCL kernels, the Python functions that launch them, and the choice of a device."""
