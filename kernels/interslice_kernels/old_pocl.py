"""Lets the PoCL that pip installs compile for processors newer than itself, such as AMD Zen 5.

It calls those "generic", which its own compiler refuses, and it has no setting for another name.
So the name is replaced in the driver's record of the device. Like any device, it is then trusted
only after the self-test has passed in a child process.
"""

import ctypes

import pyopencl as cl

# The one build that pip has, and where its device record keeps `llvm_cpu`.
_PLATFORM = "OpenCL 3.0 PoCL 3.0-rc2  Linux, Release, RELOC, LLVM 14.0.6, SLEEF, DISTRO, POCL_DEBUG"
_NAME_OFFSET = 640
_UNKNOWN = "pthread-x86_64-unknown-linux-gnu-generic"
# Its built-in functions are compiled for these, and chosen by the processor's features.
_NAMES_BY_VECTOR_WIDTH = {8: b"haswell", 16: b"skylake-avx512"}


def name_the_processor(device: cl.Device) -> None:
    """Any other driver, and any processor that PoCL knows, is left alone."""
    if device.platform.version != _PLATFORM or not device.version.endswith(_UNKNOWN):
        return
    if name := _NAMES_BY_VECTOR_WIDTH.get(device.native_vector_width_float):
        duplicate = ctypes.CDLL(None).strdup  # PoCL frees the name.
        duplicate.restype = ctypes.c_void_p
        ctypes.c_void_p.from_address(device.int_ptr + _NAME_OFFSET).value = duplicate(name)
