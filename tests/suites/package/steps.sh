# What the cases share.
# shellcheck shell=bash disable=SC2154

version=$(sed -n 's/^Version: //p' "$stage/lib/pkgconfig/oclshim.pc")

# Selects the real driver that starts fastest. The cache is off, so that every run has to start a worker.
use_fast_driver() {
    use_driver rusticl
    export OCLSHIM_CACHE=off
}

set_up_project() {
    use_fast_driver
    cp -r "$here/project" project
    cp "$root"/examples-c/{common.h,kernels/scale.cl} project
}

# check_apps FOLDER COMMAND_FOLDER: each runs a kernel that the oclshim command compiled.
# The shared library finds the command by itself.
check_apps() {
    prints "scale(7) = 42, by 1 worker" "$1/shared"
    prints liboclshim.so.1 readelf -d "$1/shared"
    prints "scale(7) = 42, by 1 worker" env "PATH=$2:$PATH" "$1/static"
    lacks liboclshim readelf -d "$1/static"
}

check_boost_apps() {
    for app in boost boost_static; do
        prints "oclshim: bypass" env OCLSHIM_LOG=stderr "$1/$app"
    done
    lacks liboclshim readelf -d "$1/boost_static"
}

# use_with_pkg_config PREFIX
use_with_pkg_config() {
    local -x PKG_CONFIG_PATH=$1/lib/pkgconfig
    [[ $(pkg-config --modversion oclshim) == "$version" ]]
    mkdir apps
    # As make would, the shell reads the escapes in what pkg-config prints.
    eval 'cc project/app.c -o apps/shared "-Wl,-rpath,$1/lib"' "$(pkg-config --cflags --libs oclshim)" -lOpenCL
    eval 'cc project/app.c -o apps/static' "$(pkg-config --cflags --libs oclshim-static)" -lOpenCL
    check_apps apps "$1/bin"
}

# build_project CMAKE_OPTION...
build_project() {
    cmake -S project -B built -Werror=dev "$@"
    cmake --build built --parallel "$(nproc)"
}

# check_subproject CMAKE_OPTION...: oclshim is built and installed along with the project.
check_subproject() {
    build_project "-DOCLSHIM_CARGO_PROFILE=$PROFILE" "-DOCLSHIM_CARGO_TARGET_DIR=$CARGO_TARGET_DIR" "$@"
    check_apps built "$PWD/built/_deps/oclshim-build/stage/bin"
    lacks Linking cmake --build built
    cmake --install built --prefix installed
    mv built gone
    check_apps installed/bin /nowhere
    mv gone built
}
