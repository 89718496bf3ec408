# Holds today's library and header to what each frozen release promised.
# shellcheck shell=bash disable=SC2154

releases=("$here"/frozen/*)
strict=(-Wall -Wextra -Werror -DCL_TARGET_OPENCL_VERSION=120)
today=("-L$stage/lib" -loclshim "-Wl,-rpath,$stage/lib" -lOpenCL)

functions_of() { python3 -B "$here/describe.py" functions "$1/include/oclshim.h" | sort; }

# check_assertions RELEASE INCLUDE_FOLDER
check_assertions() { cc -std=c11 "${strict[@]}" -fsyntax-only "-I$2" "$1/assertions.c"; }

test_the_exports_are_the_listed_ones() {
    diff <(sort "$here/exports.txt") <(nm -D --defined-only -j "$stage/lib/liboclshim.so" | sort)
    diff <(grep ^oclshim_ "$here/exports.txt" | sort) <(functions_of "$stage")
}

test_the_list_of_exports_only_grows() {
    for release in "${releases[@]}"; do
        diff "$release/exports.txt" <(head -n "$(wc -l <"$release/exports.txt")" "$here/exports.txt")
    done
}

test_constants_layouts_and_signatures_are_kept() {
    for release in "${releases[@]}"; do
        check_assertions "$release" "$stage/include"
    done
}

test_no_header_is_removed() {
    for release in "${releases[@]}"; do
        (cd "$release" && find include -type f) | (cd "$stage" && xargs ls)
    done
}

check_edited_header() {
    sed -E "$1" "$stage/include/oclshim.h" >oclshim.h
    check_assertions "${releases[0]}" .
}

test_the_assertions_notice_a_break_and_allow_growth() {
    refuses OCLSHIM_ERROR_IO check_edited_header 's/(define OCLSHIM_ERROR_IO) .*/\1 99/'
    refuses offsetof check_edited_header 's/^    size_t jobs;/    size_t first, jobs;/'
    refuses _Generic check_edited_header 's/^    uint64_t bits;/    uint32_t bits;/'
    refuses oclshim_cache_set_mode check_edited_header 's/set_mode\(uint32_t/set_mode(uint64_t/'
    refuses oclshim_batch_callback check_edited_header 's/int32_t (\(\*oclshim_batch_callback)/void \1/'
    refuses oclshim_cache_clear check_edited_header '/ oclshim_cache_clear\(void\)/d'
    check_edited_header 's/^\} oclshim_program_options;/    uint64_t later;\n&/'
}

# Today's header too, so that a new function cannot be left out of the client.
test_a_c_client_calls_every_function() {
    use_driver mock
    cp "$here/../samples/stored/bundle-1/sample.bundle" .
    for release in "${releases[@]}" "$stage"; do
        cc -std=c11 "${strict[@]}" "-I$release/include" "-I$root/examples-c" "$here/clients/every_function.c" \
            -o client "${today[@]}"
        diff <(functions_of "$release") <(nm -D --undefined-only -j client | grep ^oclshim_ | sort)
        ./client
    done
}

# run_cxx_client SOURCE INCLUDE_SUBFOLDER [FLAG...]: the second run is served from the cache.
run_cxx_client() {
    for release in "${releases[@]}"; do
        c++ -std=c++11 "${strict[@]}" "-I$release/include/$2" "-I$release/include" "-I$root/examples-c" "$1" \
            -o client "${@:3}" "${today[@]}"
        export OCLSHIM_CACHE_DIR=$PWD/cache-${release##*/} OCLSHIM_LOG=stderr
        prints "oclshim: miss" ./client
        lacks "oclshim: miss" ./client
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
