# The Linux packages, run by glibc 2.28's own dynamic linker and libraries.
# shellcheck shell=bash disable=SC2154

# unpack ARCHITECTURE: unpacks the tarball into `package`. It also writes the script `old`, which runs a program
# with glibc 2.28 and the libraries in `more`.
unpack() {
    export OCLSHIM_TEST_DOWNLOADS=$DOWNLOADS SYSROOT_CC=$1-linux-gnu-gcc SYSROOT
    SYSROOT=$("$root/scripts/fetch-glibc.sh" "$1")
    mkdir package more
    tar -xf "$root"/build/ports/dist/*-"$1"-linux.tar.gz -C package --strip-components 1
    printf '#!/bin/sh\nexec "%s" --inhibit-cache --library-path "%s" "$@"\n' \
        "$SYSROOT/lib64/ld-2.28.so" "$SYSROOT/lib64:$PWD/package/lib:$PWD/more" >old
    chmod +x old
    # With this, the dynamic linker finds every symbol now, or fails.
    export LD_BIND_NOW=1
}

test_x86_64_runs_a_kernel_on_glibc_2_28() {
    unpack x86_64
    # Unlike Debian's, this driver and its loader are built for an old C library.
    use_driver pocl7
    rmdir more
    ln -s "$(dirname "$(<"$OCL_ICD_VENDORS/driver.icd")")" more
    prints "$SYSROOT/lib64/libc.so.6" ./old --list package/bin/oclshim
    prints "libc6 (>= 2.28)" dpkg-deb --field "$root"/build/ports/dist/*_amd64.deb Depends

    printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$PWD/old" "$PWD/package/bin/oclshim" >worker
    chmod +x worker
    export OCLSHIM_WORKER=$PWD/worker
    cc -c -Ipackage/include "-I$root/examples-c" "$root/tests/suites/package/project/app.c"
    "$root/scripts/link-with-sysroot.sh" app.o -o shared -Lpackage/lib -loclshim more/libOpenCL.so.1
    "$root/scripts/link-with-sysroot.sh" app.o -o static package/lib/liboclshim.a more/libOpenCL.so.1 -lpthread -ldl -lm
    prints "scale(7) = 42, by 1 worker" ./old ./shared
    prints "scale(7) = 42, by 0 worker" ./old ./static
}

# There is no aarch64 OpenCL loader for this glibc, so no kernel is run.
test_aarch64_starts_on_glibc_2_28() {
    unpack aarch64
    ln -s "$(CONDA_SUBDIR=linux-aarch64 "$root/scripts/fetch-conda.sh" arm64-libgcc libgcc)/lib/libgcc_s.so.1" more
    prints "$SYSROOT/lib64/libc.so.6" ./old --list package/bin/oclshim
    prints "libc6 (>= 2.28)" dpkg-deb --field "$root"/build/ports/dist/*_arm64.deb Depends

    export QEMU_LD_PREFIX=$SYSROOT
    prints V=40 ./old package/bin/oclshim inspect "$root/tests/release/samples/stored/blob-1/sample.blob"
    "$SYSROOT_CC" -c -Ipackage/include "$root/tests/suites/package/no_loader.c"
    "$root/scripts/link-with-sysroot.sh" no_loader.o -o shared -Lpackage/lib -loclshim
    prints "cannot load the OpenCL loader" ./old ./shared
}
