"""Takes the steps that its arguments name, in their order, and then prints the counters."""

import ctypes
import importlib
import os
import sys

import oclshim

SOURCE = "kernel void squares(global int *o) { int i = get_global_id(0); o[i] = i * i; }"


def run_pyopencl() -> None:
    import numpy
    import pyopencl

    context = pyopencl.create_some_context(interactive=False)
    queue, result = pyopencl.CommandQueue(context), numpy.zeros(4, numpy.int32)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, result.nbytes)
    pyopencl.Program(context, SOURCE).build().squares(queue, result.shape, None, buffer)
    pyopencl.enqueue_copy(queue, result, buffer)
    assert result.tolist() == [0, 1, 4, 9]


def run_cv2() -> None:
    import cv2
    import numpy

    assert cv2.ocl.useOpenCL()
    image = numpy.arange(64, dtype=numpy.uint8).reshape(8, 8)
    _, bright = cv2.threshold(cv2.UMat(image), 31, 255, cv2.THRESH_BINARY)
    assert (bright.get() == (image > 31) * 255).all()


for step in sys.argv[1:]:
    match step.split(":"):
        case ["enable"]:
            print(f"enabled={oclshim.enable()}", end=" ")
        case ["import", module]:
            importlib.import_module(module)
        case ["pyopencl"]:
            run_pyopencl()
        case ["cv2"]:
            run_cv2()
        case ["count-platforms"]:
            count = ctypes.c_uint32()
            ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
            assert count.value == 1
        case ["show", variable]:
            print(f"{variable}={os.environ.get(variable)}", end=" ")
        case _:
            sys.exit(f"there is no step {step}")
print(*(f"{name}={oclshim.stats()[name]}" for name in ("hits", "misses", "bypasses")))
