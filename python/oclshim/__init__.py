"""Caches the OpenCL programs that this process builds. Call `enable()` before OpenCL starts."""

import atexit
import os
import subprocess
import sys
import warnings
from ctypes import CDLL, RTLD_GLOBAL, byref, c_uint32, c_uint64
from importlib.util import find_spec
from pathlib import Path

from . import _native

__all__ = ["enable", "stats"]

# In the order of OCLSHIM_COUNTER_* in oclshim.h.
_COUNTERS = (
    "memory_hits",
    "disk_hits",
    "cache_path_hits",
    "misses",
    "bypasses",
    "damaged",
    "refused",
    "evicted",
    "microseconds_saved",
    "remote_hits",
    "remote_uploads",
    "remote_rejected",
    "remote_failures",
)


def enable() -> bool:
    """Does for this process and its children what `oclshim run` does, and returns True.

    If it is too late for that, or it fails, it changes nothing, gives a RuntimeWarning and returns False.
    """
    if _native.layer():
        return True
    if why := _native.why_too_late():
        _warn(f"enable() came too late, because {why}; call it first, or use `oclshim run`")
        return False

    # The command decides, so that this function and `oclshim run` follow the same rules.
    command = [_native.COMMAND, "enable-parent", sys.executable or "python", *_bundled_loaders()]
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        for line in answer.stderr.decode(errors="replace").splitlines():
            _warn(line.removeprefix("oclshim: ").removeprefix("warning: "))
        answer.check_returncode()
        forwarder, must_finish, *assignments = os.fsdecode(answer.stdout).split("\0")[:-1]
        if forwarder:
            # Extension modules that are imported from now on call it in place of their loader.
            CDLL(forwarder, RTLD_GLOBAL)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        _warn(f"nothing is cached: {error}")
        return False

    variables = dict(assignment.split("=", 1) for assignment in assignments)
    os.environ.update(variables)
    # Both modules read their variable as they are imported.
    if "PYOPENCL_NO_CACHE" in variables and "pyopencl" in sys.modules:
        vars(sys.modules["pyopencl"])["_PYOPENCL_NO_CACHE"] = True
    if "OPENCV_OPENCL_CACHE_ENABLE" in variables and "cv2" in sys.modules:
        _warn("cv2 was imported before enable(), so OpenCV's own cache stays on and hides programs from ours")
    if must_finish:
        atexit.unregister(_finish_stores)
        atexit.register(_finish_stores)
    return True


def stats() -> dict[str, int]:
    """This process's counters. `hits` is the sum of the four kinds of hit."""
    counts = dict.fromkeys(_COUNTERS, 0)
    if library := _native.layer():
        for number, name in enumerate(_COUNTERS):
            count = c_uint64()
            library.oclshim_cache_counter(c_uint32(number), byref(count))
            counts[name] = count.value
    return {"hits": sum(count for name, count in counts.items() if name.endswith("_hits")), **counts}


def _bundled_loaders() -> list[str]:
    """PyOpenCL's wheel for Linux has a loader of its own, in one of two folders."""
    spec = None if "pyopencl" in sys.modules else find_spec("pyopencl")
    if not spec or not spec.origin:
        return []
    package = Path(spec.origin).parent
    return [
        str(file)
        for folder in (".libs", "../pyopencl.libs")
        for file in (package / folder).glob("libOpenCL*")
    ]


def _finish_stores() -> None:
    """The end of a container or a job would kill the worker. The time limit is `oclshim run`'s."""
    command = [_native.COMMAND, "cache", "wait", "--timeout", "2m"]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)


def _warn(message: str) -> None:
    warnings.warn(f"oclshim: {message}", RuntimeWarning, stacklevel=3)
