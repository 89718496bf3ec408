# oclshim_install_runtime.
# shellcheck shell=bash disable=SC2154

# install_shipped CMAKE_OPTION...: builds against a copy of oclshim, and installs into "moved é".
# Then nothing else is left: no oclshim, no source, no build folder and no cache.
install_shipped() {
    cmake -S project -B built -Werror=dev "-DCMAKE_PREFIX_PATH=$PWD/oclshim" -DAPP_FOLDER=bin "$@"
    cmake --build built
    cmake --install built --prefix installed
    mv installed "moved é"
    rm -rf oclshim project built .cache
}

set_up_shipped() {
    use_driver pocl
    cp -al "$stage" oclshim 2>/dev/null || { rm -rf oclshim && cp -a "$stage" oclshim; }
    cp -r "$here/shipped" project
    cp -r "$here"/embedded/{app.c,kernels} "$root/examples-c/common.h" project
}

installed_files() { (cd "moved é" && find . ! -type d | LC_ALL=C sort | xargs); }

# caches_by_itself COMMAND...: PoCL stores through the worker, which must be found without the help of PATH.
# Without one the first run would be a bypass, and would leave nothing to wait for.
caches_by_itself() {
    # PoCL itself needs the linker.
    mkdir linker
    ln -s "$(command -v ld)" linker/ld
    prints "oclshim: miss" env "PATH=$PWD/linker" OCLSHIM_LOG=stderr "$@"
    "$(find "moved é" -type f -name oclshim)" cache wait
    prints "oclshim: hit disk" env "PATH=$PWD/linker" OCLSHIM_LOG=stderr "$@"
    "$stage/bin/oclshim" cache wait
}

test_a_moved_application_starts_with_empty_caches_and_compiles_nothing() {
    local compiled='llvm_codegen|Generating|building from sources'
    set_up_shipped
    # A build with the source alone shows the recording which kernels it launches, and how.
    cmake -S project -B built "-DCMAKE_PREFIX_PATH=$PWD/oclshim" -DAPP_FOLDER=bin "-DLIBRARIES=oclshim::oclshim;OpenCL" \
        -DOCLSHIM_CHECK_KERNELS=OFF
    cmake --build built
    POCL_DEBUG=all oclshim/bin/oclshim run --record project/recording -- built/app >first 2>&1
    grep -F "42, built" first
    grep -E "$compiled" first
    rm -r .cache

    install_shipped -DOCLSHIM_CHECK_KERNELS=ON
    [[ $(installed_files) == "./bin/app ./bin/oclshim ./lib/liboclshim.so.1" ]]
    PATH='' POCL_DEBUG=all "moved é/bin/app" >shipped 2>&1
    grep -F "42, from the bundle" shipped
    [[ $(grep -cE "$compiled" shipped) == 0 ]]
}

test_the_runtime_of_the_shared_library_in_other_folders() {
    set_up_shipped
    install_shipped -DOCLSHIM_CHECK_KERNELS=OFF "-DLIBRARIES=oclshim::oclshim;OpenCL" -DAPP_FOLDER=tools/x \
        "-DRUNTIME_OPTIONS=DESTINATION;tools/x;LIBRARY_DESTINATION;lib/app/private"
    [[ $(installed_files) == "./lib/app/private/liboclshim.so.1 ./lib/app/private/oclshim ./tools/x/app" ]]
    caches_by_itself "moved é/tools/x/app"
}

test_the_runtime_of_the_static_library() {
    set_up_shipped
    install_shipped -DOCLSHIM_CHECK_KERNELS=OFF "-DLIBRARIES=oclshim::static;OpenCL"
    [[ $(installed_files) == "./bin/app ./bin/oclshim" ]]
    caches_by_itself "moved é/bin/app"
}

test_the_runtime_of_the_forwarder() {
    set_up_shipped
    cp "$root/tests/suites/doors/helpers/app.c" project
    install_shipped -DOCLSHIM_CHECK_KERNELS=OFF "-DLIBRARIES=\$<1:oclshim::opencl>;dl" "-DCMAKE_C_FLAGS=-w -DLINKED"
    [[ $(installed_files) == "./bin/app ./bin/oclshim ./lib/liboclshim-opencl.so.1 ./lib/liboclshim.so.1" ]]
    caches_by_itself "moved é/bin/app" 7
}

test_the_runtime_refuses_bad_arguments() {
    refuses 'no target named "other"' configure_call other oclshim_install_runtime
    refuses '"DESTINATION" is unknown' configure_call "app DESTINATION" oclshim_install_runtime
    refuses 'neither an executable' configure_call app oclshim_install_runtime
}
