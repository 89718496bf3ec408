"""Squares four numbers with PyOpenCL."""

import numpy
import pyopencl

SOURCE: str = "kernel void squares(global int *o) { int i = get_global_id(0); o[i] = i * i; }"


def main() -> None:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    result = numpy.zeros(4, numpy.int32)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, result.nbytes)
    (kernel,) = pyopencl.Program(context, SOURCE).build().all_kernels()
    kernel(queue, result.shape, None, buffer)
    pyopencl.enqueue_copy(queue, result, buffer)
    print(kernel.function_name, result.tolist())


main()
