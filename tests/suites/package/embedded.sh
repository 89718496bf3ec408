# oclshim_embed_kernels.
# shellcheck shell=bash disable=SC2154

test_kernels_are_embedded_and_packed_again_when_a_header_changes() {
    use_fast_driver
    cp -r "$here/embedded" "source é"
    cmake -S "source é" -B built -Werror=dev "-DCMAKE_PREFIX_PATH=$stage" "-DEXAMPLES=$root/examples-c"
    cmake --build built
    prints "42, from the bundle" built/app
    lacks Packing cmake --build built
    echo "#define FACTOR 3" >"source é/kernels/factor.h"
    cmake --build built
    prints "21, from the bundle" built/app

    cmake -B built -S "source é" -DOCLSHIM_CHECK_KERNELS=OFF
    OCL_ICD_VENDORS=/nonexistent cmake --build built
    rm -r "source é"
    prints "21, built" built/app
}

test_cross_build_packs_with_the_build_machines_command() {
    mkdir -p target/bin
    cp -rs "$stage/lib" "$stage/include" target
    touch target/bin/oclshim
    PATH=$stage/bin:$PATH cmake -S "$here/embedded" -B built -DCMAKE_SYSTEM_NAME=Linux \
        "-DCMAKE_PREFIX_PATH=$PWD/target" "-DEXAMPLES=$root/examples-c"
    OCL_ICD_VENDORS=/nonexistent cmake --build built
}

test_kernels_are_embedded_with_opencvs_flags() {
    use_fast_driver
    cp -r "$here/embedded" source
    sed -i 's/NAME app_kernels/& OPENCV/' source/CMakeLists.txt
    echo "#define FACTOR EXTRA" >source/kernels/factor.h
    cmake -S source -B built -Werror=dev "-DCMAKE_PREFIX_PATH=$stage" "-DEXAMPLES=$root/examples-c"
    OPENCV_OPENCL_BUILD_EXTRA_OPTIONS="-D EXTRA=5" cmake --build built
    prints "35, from the bundle" built/app
}
