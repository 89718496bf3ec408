# The ways of installing that reuse the checkout's build.
# shellcheck shell=bash disable=SC2154

test_pkg_config_from_a_moved_install() {
    make -C "$root" install "DESTDIR=$PWD/first" PREFIX=/opt/oclshim
    mv first/opt/oclshim "moved é"
    set_up_project
    use_with_pkg_config "$PWD/moved é"
}

test_find_package_from_a_moved_install() {
    cp -a "$stage" "moved é"
    set_up_project
    build_project "-DCMAKE_PREFIX_PATH=$PWD/moved é" -DWITH_BOOST=ON
    check_apps built "$PWD/moved é/bin"
    check_boost_apps built
    # A plug-in that is linked with the static library exports none of oclshim's functions.
    [[ $(nm -D --defined-only -j built/libplugin.so) == main ]]
}

test_the_forwarder_from_a_moved_install() {
    cp -a "$stage" "moved é"
    use_driver rusticl
    export OCLSHIM_LOG=stderr PKG_CONFIG_PATH="$PWD/moved é/lib/pkgconfig"
    cp "$root/tests/suites/doors/helpers/app.c" .
    eval 'cc -w -DLINKED app.c -o app "-Wl,-rpath,$PWD/moved é/lib"' "$(pkg-config --cflags --libs oclshim-opencl)" -ldl
    prints "oclshim: miss" ./app 7
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p C)' 'find_package(oclshim REQUIRED)' \
        'add_executable(app app.c)' 'target_link_libraries(app oclshim::opencl dl)' >CMakeLists.txt
    cmake -B built "-DCMAKE_PREFIX_PATH=$PWD/moved é" "-DCMAKE_C_FLAGS=-w -DLINKED"
    cmake --build built
    prints "oclshim: hit" built/app 7
}

find_version() {
    printf 'cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nfind_package(oclshim %s REQUIRED)\n' "$1" >CMakeLists.txt
    cmake -B built "-DCMAKE_PREFIX_PATH=$stage"
}

test_find_package_versions() {
    find_version 1.0
    find_version "$version EXACT"
    find_version "1...<99"
    refuses "compatible" find_version 99
    refuses "compatible" find_version "0.1...<1"
}

test_add_subdirectory() {
    set_up_project
    check_subproject -G Ninja "-DOCLSHIM_SOURCE=$root"
}

test_the_tarball_and_the_deb() {
    make -C "$root" dist
    prints "oclshim-$version/Cargo.lock" tar -tf "$root/build/dist/oclshim-$version.tar.gz"
    # No Rust from here on.
    PATH=/usr/bin:/bin
    set_up_project
    name=oclshim-$version-$(uname -m)-linux
    tar -xf "$root/build/dist/$name.tar.gz"
    use_with_pkg_config "$PWD/$name"
    prints "Permission is hereby granted" cat "$name/share/doc/oclshim/THIRD-PARTY-LICENSES"

    deb=$root/build/dist/oclshim_${version}_$(dpkg --print-architecture).deb
    prints "Inst oclshim" apt-get install --simulate "$deb"
    dpkg-deb --extract "$deb" system
    diff -r system/usr "$name"
    # As on a system with a merged /usr, where CMake may find the package through the link /lib.
    ln -s usr/lib system/lib
    build_project "-DCMAKE_PREFIX_PATH=$PWD/system"
    check_apps built "$PWD/system/usr/bin"
}

test_the_shared_library_needs_only_the_c_runtime() {
    readelf -d "$stage/lib/liboclshim.so" >dynamic
    grep -F 'soname: [liboclshim.so.1]' dynamic
    grep -F NODELETE dynamic
    [[ $(grep NEEDED dynamic | grep -cvE '\[(lib(c|m|dl|pthread|gcc_s)\.so|ld-linux)') == 0 ]]
}

test_the_stripped_shared_library_is_small() {
    [[ $PROFILE == release ]] || skip "only a release build has a size limit"
    strip --strip-unneeded -o stripped "$stage/lib/liboclshim.so"
    (($(stat -c %s stripped) < 2000000))
}
