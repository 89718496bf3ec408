#!/bin/sh
# The linker for build-linux.sh. It runs the compiler SYSROOT_CC, and links against the old C library in SYSROOT.
# The compiler's libgcc_s needs symbols of a newer C library. That is harmless, since users load their own libgcc_s.
exec "$SYSROOT_CC" "--sysroot=$SYSROOT" "-B$SYSROOT/usr/lib64" "-L$SYSROOT/usr/lib64" -Wl,--allow-shlib-undefined "$@"
