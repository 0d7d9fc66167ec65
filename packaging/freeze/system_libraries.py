"""The libraries that a Linux bundle leaves to the system.

The system's graphics drivers load into the same process, and could find a bundled copy too old.
"""

_ON_EVERY_SYSTEM = {
    *("c", "m", "dl", "pthread", "stdc++", "gcc_s", "z", "zstd", "lzma", "lz4"),
    *("udev", "systemd", "cap", "gcrypt", "gpg-error"),
}
_ON_EVERY_DESKTOP = {
    *("GL", "GLX", "GLdispatch", "EGL", "OpenGL", "drm", "gbm"),
    *("wayland-client", "wayland-cursor", "wayland-egl", "X11", "X11-xcb", "Xau", "Xdmcp"),
    *("xcb", "xcb-glx", "xcb-randr", "xcb-shm", "xcb-sync", "xcb-xfixes"),
    *("fontconfig", "freetype", "png16", "brotlicommon", "brotlidec"),
}


def is_left_to_system(file_name: str) -> bool:
    name = file_name.removeprefix("lib").partition(".so.")[0]
    return name in _ON_EVERY_SYSTEM | _ON_EVERY_DESKTOP
