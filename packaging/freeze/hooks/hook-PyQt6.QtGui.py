"""Leaves out Qt's unused plug-ins, before they can bring in GTK, Kerberos and the like."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_UNUSED = (
    *("egldeviceintegrations/*", "generic/*", "platformthemes/*gtk*", "imageformats/*qpdf*"),
    *(f"platforms/*q{name}*" for name in ("eglfs", "linuxfb", "minimal", "vkkhr", "vnc")),
)

hiddenimports, _plugins, datas = add_qt6_dependencies(__file__)
binaries = [plugin for plugin in _plugins if not any(map(Path(plugin[0]).match, _UNUSED))]
