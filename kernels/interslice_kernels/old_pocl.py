"""Lets the PoCL that pip installs compile for processors that are newer than itself.

That build chooses its built-in functions by the processor's features, but compiles for the name
that LLVM 14 gives the processor. It calls AMD Zen 5 "generic", which its compiler refuses. It takes
Zen 4 for Zen 3, which has no AVX-512, and then cannot call the AVX-512 functions that it chose.

It has no setting for another name, and a build option cannot give one, since PoCL's own
`-target-cpu` comes last. So the name is replaced in the driver's record of the device.
pyproject.toml pins the build whose record is known. As with any device, the result is trusted only
after the self-test has passed in a child process.
"""

import ctypes

import pyopencl as cl

_PLATFORM = "OpenCL 3.0 PoCL 3.0-rc2  Linux, Release, RELOC, LLVM 14.0.6, SLEEF, DISTRO, POCL_DEBUG"
_DEVICE_PREFIX = "OpenCL 3.0 PoCL HSTR: pthread-x86_64-unknown-linux-gnu-"
# Where that build's `struct _cl_device_id` keeps the pointer `llvm_cpu`, in bytes.
_NAME_OFFSET = 640
# For PoCL's name and the native vector width, the processor that its built-in functions are for.
_REPLACEMENTS = {
    ("generic", 8): b"haswell",
    ("generic", 16): b"skylake-avx512",
    ("znver3", 16): b"skylake-avx512",
}


def correct_processor_name(device: cl.Device) -> None:
    """Have that build compile for a processor with this one's vectors, if it has the wrong name.

    Nothing is written for any other driver, or unless the field holds the very name that the
    driver reports for the device.
    """
    if device.platform.version != _PLATFORM or not device.version.startswith(_DEVICE_PREFIX):
        return
    reported = device.version.removeprefix(_DEVICE_PREFIX)
    replacement = _REPLACEMENTS.get((reported, device.native_vector_width_float))
    address = device.int_ptr + _NAME_OFFSET
    if replacement and ctypes.c_char_p.from_address(address).value == reported.encode():
        strdup = ctypes.CDLL(None).strdup  # PoCL frees the name, so it must come from malloc.
        strdup.restype = ctypes.c_void_p
        ctypes.c_void_p.from_address(address).value = strdup(replacement)
