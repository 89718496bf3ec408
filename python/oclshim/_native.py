"""The package's compiled files, and what this process has loaded of OpenCL. Nothing here starts a driver."""

import ctypes
import os
import sys
from pathlib import Path

COMMAND = str(Path(__file__).parent / "bin" / ("oclshim.exe" if sys.platform == "win32" else "oclshim"))

if sys.platform == "win32":
    _LIBRARY = "oclshim.dll"
    # Our own instance, so that its declarations do not affect other users of ctypes.
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.GetModuleHandleW.restype = ctypes.c_void_p

    def _if_loaded(name: str) -> ctypes.CDLL | None:
        handle = _kernel32.GetModuleHandleW(name)
        return ctypes.CDLL(name, handle=handle) if handle else None

    def _loaded_files() -> set[str]:
        modules, size = (ctypes.c_void_p * 4096)(), ctypes.c_uint32()
        this_process, name = ctypes.c_void_p(-1), ctypes.create_unicode_buffer(32768)
        _kernel32.K32EnumProcessModules(this_process, modules, ctypes.sizeof(modules), ctypes.byref(size))
        handles = [ctypes.c_void_p(module) for module in modules if module]
        return {name.value for handle in handles if _kernel32.GetModuleFileNameW(handle, name, len(name))}

else:
    _LIBRARY = "liboclshim.so.1"

    def _if_loaded(name: str) -> ctypes.CDLL | None:
        try:
            return ctypes.CDLL(name, os.RTLD_NOLOAD)
        except (OSError, UnicodeError):
            return None

    def _loaded_files() -> set[str]:
        maps = Path("/proc/self/maps")
        rows = (line.split(maxsplit=5) for line in (maps.read_bytes().splitlines() if maps.exists() else ()))
        return {os.fsdecode(row[5]) for row in rows if len(row) == 6 and b"x" in row[1]}


def layer() -> ctypes.CDLL | None:
    """The library, once a loader or the forwarder has loaded it. Of several copies, the first one caches."""
    return _if_loaded(_LIBRARY)


def why_too_late() -> str | None:
    # Every loader and every driver has this function. Other libraries give that of the one that they link to.
    functions = {
        file: ctypes.cast(function, ctypes.c_void_p).value
        for file in _loaded_files()
        if (function := getattr(_if_loaded(file), "clGetExtensionFunctionAddress", None))
    }
    forwarders = [file for file in functions if hasattr(_if_loaded(file), "clIsForwarderOCLSHIM")]
    loaders = [file for file in functions if Path(file).name.lower().startswith(("libopencl", "opencl."))]
    # A loader opens the drivers when it starts, which is also when it reads its list of layers.
    if loaders and set(functions.values()) - {functions[file] for file in loaders + forwarders}:
        return "OpenCL has started"
    for loader in [] if forwarders else loaders:
        if b"OPENCL_LAYERS" not in Path(loader).read_bytes():
            return f"a module that was imported has loaded {loader}, which runs no layers"
    return None
