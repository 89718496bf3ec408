# The ways of installing that compile oclshim again. Those that fetch it with git get the last commit.
# shellcheck shell=bash disable=SC2154

# One folder for all of them, so that the dependencies are compiled once.
export CARGO_TARGET_DIR=$root/build/tests/package/cargo PROFILE=dev

# Pushes the last commit to a new local repository, and sets $url to it.
publish() {
    git init -q --bare --initial-branch main oclshim.git
    git -C "$root" push -q --no-verify "$PWD/oclshim.git" HEAD:refs/heads/main
    url=file://$PWD/oclshim.git
}

test_fetch_content() {
    publish
    set_up_project
    check_subproject "-DOCLSHIM_URL=$url" -DWITH_BOOST=ON
    check_boost_apps built
}

test_the_source_tarball_builds_and_makes_packages() {
    "$root/scripts/dist-source.sh" .
    # With their old times, cargo would take the files for those that another case has compiled.
    tar --touch -xf "oclshim-$version.tar.gz"
    make -C "oclshim-$version" install dist "PREFIX=$PWD/prefix" SYSTEMS=native
    ls "oclshim-$version/build/dist/oclshim-$version"{,"-$(uname -m)-linux"}.tar.gz
    set_up_project
    use_with_pkg_config "$PWD/prefix"
}

test_cargo_install() {
    use_fast_driver
    publish
    cargo install --locked --debug --git "$url" --root prefix oclshim
    prefix/bin/oclshim build "$root/examples-c/kernels/scale.cl" -o scale.blob -- -D FACTOR=6
    make -C "$root/examples-c" "OUT=$PWD/examples" "$PWD/examples/read_and_run"
    prints "scale(7) = 42" examples/read_and_run scale.blob
    refuses "set OCLSHIM_LIBRARY" prefix/bin/oclshim run -- true
}

test_cmake_cross_compiles_from_a_toolchain_file() {
    local emulate=$root/tests/ports/aarch64/emulate.sh variables
    export OCLSHIM_TEST_DOWNLOADS=$DOWNLOADS TARGET_ROOT
    "$root/scripts/packages.sh" qemu
    TARGET_ROOT=$("$root/tests/ports/aarch64/fetch-root.sh")
    PATH=$("$root/scripts/with-rust.sh" aarch64-unknown-linux-gnu printenv PATH)
    set_up_project
    build_project "-DCMAKE_TOOLCHAIN_FILE=$here/aarch64.cmake" "-DOCLSHIM_SOURCE=$root" "-DOCLSHIM_CARGO=$(command -v cargo)" \
        -DOCLSHIM_CARGO_PROFILE=dev "-DOCLSHIM_CARGO_TARGET_DIR=$CARGO_TARGET_DIR"
    cmake --install built --prefix installed
    prints AArch64 readelf -h installed/lib/liboclshim.so.1
    "$root/tests/ports/aarch64/describe-pocl.sh" "$PWD/pocl"
    mapfile -t variables <pocl.env
    for app in shared static; do
        prints "scale(7) = 42, by 1 worker" env "${variables[@]}" "$emulate" "installed/bin/$app"
    done
}

test_conan() {
    OCLSHIM_TEST_DOWNLOADS=$DOWNLOADS "$root/scripts/packages.sh" conan
    export PATH=$root/build/python/conan/bin:$PATH CONAN_HOME=$PWD/conan
    publish
    git clone -q "$url" clone
    conan profile detect
    conan create clone --no-remote -s build_type=Debug -c "user.oclshim:cargo_target_dir=$CARGO_TARGET_DIR"
    conan install --requires "oclshim/$version" --no-remote -s build_type=Debug -of generated -g CMakeToolchain -g CMakeDeps
    set_up_project
    build_project "-DCMAKE_TOOLCHAIN_FILE=$PWD/generated/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Debug
    # shellcheck source=/dev/null
    source generated/conanrun.sh
    check_apps built /nowhere
}
