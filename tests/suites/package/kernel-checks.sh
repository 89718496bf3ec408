# oclshim_check_kernels.
# shellcheck shell=bash disable=SC2154

# configure_checked CMAKE_OPTION...
configure_checked() {
    use_fast_driver
    [[ -d "source é" ]] || cp -r "$here/checked" "source é"
    cmake -S "source é" -B "built é" -Werror=dev "-DCMAKE_PREFIX_PATH=$stage" "$@"
}

build_checked() { cmake --build "built é"; }

check_rebuilds() {
    local folder="source é/kernels"
    configure_checked -G "$1"
    build_checked >first
    [[ $(grep -c "Checking OpenCL kernel" first) == 3 ]]
    lacks Checking build_checked

    echo "#define STEP nonsense" >"$folder/step.h"
    refuses "undeclared identifier 'nonsense'" build_checked
    refuses "undeclared identifier 'nonsense'" build_checked

    # A header that is new, and then one that is gone.
    echo '#include "new.h"' >"$folder/step.h"
    echo "#define STEP 2" >"$folder/new.h"
    build_checked >fixed
    prints kernels/add.cl cat fixed
    lacks kernels/plain.cl cat fixed
    echo "#error edited" >"$folder/new.h"
    refuses "edited" build_checked
    rm "$folder/new.h"
    echo "#define STEP 3" >"$folder/step.h"
    prints kernels/add.cl build_checked

    configure_checked -DTYPE=nonsense
    refuses "unknown type name 'nonsense'" build_checked
}

test_kernels_are_checked_again_with_make() { check_rebuilds "Unix Makefiles"; }
test_kernels_are_checked_again_with_ninja() { check_rebuilds Ninja; }

test_kernel_checks_name_the_device_and_can_be_turned_off() {
    configure_checked -DDEVICE=NoSuchPlatform::
    refuses NoSuchPlatform build_checked
    configure_checked -DOCLSHIM_CHECK_KERNELS=OFF
    lacks Checking build_checked
}

# configure_call ARGUMENTS [FUNCTION]
configure_call() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p NONE)' 'find_package(oclshim REQUIRED)' \
        'add_custom_target(app)' "${2:-oclshim_check_kernels}($1)" >CMakeLists.txt
    cmake -B built "-DCMAKE_PREFIX_PATH=$stage"
}

test_kernel_checks_refuse_bad_arguments() {
    refuses 'no target named "other"' configure_call other
    refuses 'has no .cl source' configure_call app
    refuses 'must follow KERNELS' configure_call "app a.cl"
}
