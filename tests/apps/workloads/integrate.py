"""pyFAI integrates a detector image over its rings."""

import hashlib

import numpy
from pyFAI.azimuthalIntegrator import AzimuthalIntegrator

image = numpy.random.default_rng(1).integers(0, 1000, (256, 256)).astype("float32")
integrator = AzimuthalIntegrator(dist=0.1, poni1=0.01, poni2=0.01, pixel1=1e-4, pixel2=1e-4, wavelength=1e-10)
# Without a variance it reads a buffer that it never wrote, and its results vary.
result = integrator.integrate1d(image, 100, variance=image, method=("bbox", "csr", "opencl", (0, 0)))
assert result.method.impl_lower == "opencl" and result.intensity.max() > 0
print(hashlib.sha256(result.intensity.tobytes()).hexdigest())
