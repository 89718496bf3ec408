"""PyOpenCL computes with arrays, for which it generates kernels."""

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()))
numbers = pyopencl.array.arange(queue, 1000, dtype=numpy.int32)
total = pyopencl.array.sum(numbers * numbers + 1).get()
assert total == sum(number * number + 1 for number in range(1000))
print(total)
