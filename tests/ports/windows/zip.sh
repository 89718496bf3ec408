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

test_an_application_installs_its_runtime_from_the_zip() {
    use_driver pocl
    local tests=$root/build/ports/windows/tests library
    unzip -q "$root"/build/ports/dist/*-windows.zip
    mv oclshim-* package
    cp -r "$root/tests/suites/package/shipped" project
    cp -r "$root"/tests/suites/package/{project/app.c,embedded/kernels} "$root/examples-c/common.h" project
    for library in oclshim static; do
        PATH=$stage/bin:$PATH cmake -S project -B built -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix \
            "-DCMAKE_PREFIX_PATH=$PWD/package" "-DCMAKE_C_FLAGS=-isystem $tests/include" -DAPP_FOLDER=bin \
            "-DLIBRARIES=oclshim::$library;$tests/libOpenCL.dll.a"
        cmake --build built
        cmake --install built --prefix installed
        mv installed "$library"
    done
    rm -r package built
    [[ $(echo oclshim/*/* static/*/*) == "oclshim/bin/app.exe oclshim/bin/oclshim.dll oclshim/bin/oclshim.exe static/bin/app.exe static/bin/oclshim.exe" ]]
    unset WINEPATH
    for library in oclshim static; do
        OCLSHIM_CACHE=off prints "scale(7) = 42, by 1 worker" wine "$library/bin/app.exe" </dev/null
    done
}
