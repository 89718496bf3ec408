# The Windows package, under Wine.
# shellcheck shell=bash disable=SC2154

test_the_zip_runs_a_kernel() {
    use_driver pocl
    unzip -q "$root"/build/ports/dist/*-windows.zip
    mv oclshim-* package
    prints "Permission is hereby granted" cat package/share/doc/oclshim/THIRD-PARTY-LICENSES
    # Only the package's DLL can be found.
    unset WINEPATH
    export OCLSHIM_CACHE_DIR=cache
    cp "$root/examples-c/kernels/scale.cl" .
    cp "$root/build/ports/windows/tests/examples/read_and_run.exe" package/bin
    wine package/bin/oclshim.exe build scale.cl -o scale.blob -- -D FACTOR=6 </dev/null
    prints "scale(7) = 42" wine package/bin/read_and_run.exe scale.blob </dev/null
}
