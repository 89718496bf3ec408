#!/bin/sh
# The linker of build-linux.sh: SYSROOT_CC, with the C library in SYSROOT before its own.
# The compiler's libgcc_s wants a newer C library. It only lends its names; the user's own is what runs.
exec "$SYSROOT_CC" "--sysroot=$SYSROOT" "-B$SYSROOT/usr/lib64" "-L$SYSROOT/usr/lib64" -Wl,--allow-shlib-undefined "$@"
