"""Builds a kernel through oclshim's C interface with ctypes, and runs it with plain OpenCL.

Usage: python3 scale.py FACTOR, with liboclshim.so.1 installed or on LD_LIBRARY_PATH.
"""

import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p, sizeof

TEXT = b"kernel void scale(global int *value) { *value *= FACTOR; }"
OCLSHIM_SOURCE_TEXT, OCLSHIM_ORIGIN_BUILT = 0, 1
CL_MEM_COPY_HOST_PTR = 32

oclshim, cl = CDLL("liboclshim.so.1"), CDLL("libOpenCL.so.1")
oclshim.oclshim_last_error.restype = oclshim.oclshim_status_name.restype = c_char_p
cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = c_void_p


class Handle(Structure):
    """Every kind of oclshim handle has this layout, and is passed by value."""

    _fields_ = [("id", c_uint64)]


def check(status: int) -> None:
    if status != 0:
        sys.exit(oclshim.oclshim_last_error().decode(errors="replace"))


def check_cl(code: int) -> None:
    if code != 0:
        sys.exit(oclshim.oclshim_status_name(code).decode())


def launch(context: Handle, kernel: c_void_p, number: int) -> int:
    device, cl_context, cl_device = Handle(), c_void_p(), c_void_p()
    check(oclshim.oclshim_context_devices(context, byref(device), c_size_t(1), None))
    check(oclshim.oclshim_context_native(context, byref(cl_context)))
    check(oclshim.oclshim_device_native(device, byref(cl_device)))
    value, code = c_int32(number), c_int32()
    size, copy = c_size_t(sizeof(value)), c_uint64(CL_MEM_COPY_HOST_PTR)
    queue = c_void_p(cl.clCreateCommandQueue(cl_context, cl_device, c_uint64(0), byref(code)))
    check_cl(code.value)
    buffer = c_void_p(cl.clCreateBuffer(cl_context, copy, size, byref(value), byref(code)))
    check_cl(code.value)
    check_cl(cl.clSetKernelArg(kernel, 0, c_size_t(sizeof(buffer)), byref(buffer)))
    check_cl(cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(c_size_t(1)), None, 0, None, None))
    check_cl(cl.clEnqueueReadBuffer(queue, buffer, 1, c_size_t(0), size, byref(value), 0, None, None))
    cl.clReleaseMemObject(buffer)
    cl.clReleaseCommandQueue(queue)
    return value.value


def main(factor: str) -> None:
    context, source, program, kernel, origin = Handle(), Handle(), Handle(), c_void_p(), c_uint32()
    size, flags = c_size_t(len(TEXT)), f"-D FACTOR={factor}".encode()
    check(oclshim.oclshim_context_default(byref(context)))
    check(oclshim.oclshim_source_create(OCLSHIM_SOURCE_TEXT, TEXT, size, b"scale.cl", byref(source)))
    check(oclshim.oclshim_program_get(context, source, flags, None, byref(program)))
    check(oclshim.oclshim_program_origin(program, byref(origin)))
    check(oclshim.oclshim_program_create_kernel(program, b"scale", byref(kernel)))
    how = "compiled" if origin.value == OCLSHIM_ORIGIN_BUILT else "from the cache"
    print(f"scale(7) = {launch(context, kernel, 7)}, {how}")
    cl.clReleaseKernel(kernel)
    oclshim.oclshim_program_release(program)
    oclshim.oclshim_source_release(source)
    oclshim.oclshim_context_release(context)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
