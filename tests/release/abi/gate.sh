# Checks that today's library and headers keep the interface of each release in releases.txt.
# shellcheck shell=bash disable=SC2154

strict=(-Wall -Wextra -Werror -DCL_TARGET_OPENCL_VERSION=120)
today=("-L$stage/lib" -loclshim "-Wl,-rpath,$stage/lib" -lOpenCL)
# The loader calls these, so they are in no header of ours.
layer_functions=(clGetLayerInfo clInitLayer clInitLayerWithProperties clDeinitLayer)

# Takes each release's headers from its commit, and sets $releases to the folders that hold them, oldest first.
unpack_releases() {
    local version commit
    read -r version commit <"$here/releases.txt"
    git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null ||
        skip "it takes the released headers from git, and this tree has no history back to $version"
    releases=()
    while read -r version commit; do
        mkdir -p "releases/$version"
        git -C "$root" archive "$commit" include | tar -x -C "releases/$version"
        releases+=("$PWD/releases/$version")
    done <"$here/releases.txt"
}

functions_of() { python3 -B "$here/describe.py" functions "$1/include/oclshim.h" | sort; }

# The names that the library must export for the header in this folder.
exports_of() { { functions_of "$1" && printf '%s\n' "${layer_functions[@]}"; } | sort; }

todays_exports() { nm -D --defined-only -j "$stage/lib/liboclshim.so" | sort; }

write_assertions() { python3 -B "$here/describe.py" assertions "$1/include/oclshim.h" >assertions.c; }

# check_assertions INCLUDE_FOLDER
check_assertions() { cc -std=c11 "${strict[@]}" -fsyntax-only "-I$1" assertions.c; }

test_the_exports_are_the_declared_functions() {
    diff <(exports_of "$stage") <(todays_exports)
}

test_no_export_is_removed() {
    unpack_releases
    for release in "${releases[@]}"; do
        exports_of "$release" >released
        grep -x oclshim_version released
        diff released <(todays_exports | grep -xFf released)
    done
}

test_constants_layouts_and_signatures_are_kept() {
    unpack_releases
    for release in "${releases[@]}"; do
        write_assertions "$release"
        check_assertions "$stage/include"
    done
}

# A file that calls itself part of another header is included only by that one.
test_no_header_is_removed() {
    unpack_releases
    for release in "${releases[@]}"; do
        (cd "$release" && grep -rL '^// Part of <' include) | (cd "$stage" && xargs ls)
    done
}

check_edited_header() {
    sed -E "$1" "$stage/include/oclshim.h" >oclshim.h
    check_assertions .
}

test_the_assertions_notice_a_break_and_allow_growth() {
    unpack_releases
    write_assertions "${releases[0]}"
    refuses OCLSHIM_ERROR_IO check_edited_header 's/(define OCLSHIM_ERROR_IO) .*/\1 99/'
    refuses offsetof check_edited_header 's/^    size_t jobs;/    size_t first, jobs;/'
    refuses _Generic check_edited_header 's/^    uint64_t bits;/    uint32_t bits;/'
    refuses oclshim_cache_set_mode check_edited_header 's/set_mode\(uint32_t/set_mode(uint64_t/'
    refuses oclshim_batch_callback check_edited_header 's/int32_t (\(\*oclshim_batch_callback)/void \1/'
    refuses oclshim_cache_clear check_edited_header '/ oclshim_cache_clear\(void\)/d'
    check_edited_header 's/^\} oclshim_program_options;/    uint64_t later;\n&/'
}

# run_c_client FOLDER: the client is compiled with the header there, and must call every function in it.
run_c_client() {
    use_driver mock
    cp "$here/../samples/stored/bundle-1/sample.bundle" .
    cc -std=c11 "${strict[@]}" "-I$1/include" "-I$root/examples-c" "$here/clients/every_function.c" -o client "${today[@]}"
    diff <(functions_of "$1") <(nm -D --undefined-only -j client | grep ^oclshim_ | sort)
    ./client
}

test_a_c_client_calls_every_released_function() {
    unpack_releases
    for release in "${releases[@]}"; do
        run_c_client "$release"
    done
}

# This keeps a new function from being left out of the client.
test_a_c_client_calls_every_function_of_today() { run_c_client "$stage"; }

# run_cxx_client SOURCE INCLUDE_SUBFOLDER [FLAG...]: the second run is served from the cache.
run_cxx_client() {
    unpack_releases
    for release in "${releases[@]}"; do
        c++ -std=c++11 "${strict[@]}" "-I$release/include/$2" "-I$release/include" "-I$root/examples-c" "$1" \
            -o "$release/client" "${@:3}" "${today[@]}" &
    done
    wait
    for release in "${releases[@]}"; do
        export OCLSHIM_CACHE_DIR=$PWD/cache-${release##*/} OCLSHIM_LOG=stderr
        prints "oclshim: miss" "$release/client"
        "$stage/bin/oclshim" cache wait
        lacks "oclshim: miss" "$release/client"
    done
}

test_a_client_of_the_ocl_classes() {
    use_driver mock
    run_cxx_client "$here/clients/ocl.cpp" .
}

test_a_client_beside_opencv() {
    use_driver pocl
    export OPENCV_OPENCL_DEVICE=:CPU:
    run_cxx_client "$here/clients/opencv.cpp" . -isystem /usr/include/opencv4 -lopencv_core
}

test_a_client_of_the_boost_overlay() {
    use_driver rusticl
    run_cxx_client "$here/clients/boost.cpp" oclshim/boost-overlay
}
