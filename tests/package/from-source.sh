# The routes that compile oclshim again, from the checkout's last commit.
# shellcheck shell=bash disable=SC2154

# One folder for all three, so that the dependencies are compiled once.
export CARGO_TARGET_DIR=$root/build/tests/package/cargo PROFILE=dev

# Sets $url.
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

test_cargo_package() {
    publish
    git clone -q "$url" clone
    (cd clone && cargo package --locked)
    # The crate is a whole source release.
    tar -xf "$CARGO_TARGET_DIR/package/oclshim-$version.crate"
    make -C "oclshim-$version" install "PREFIX=$PWD/prefix"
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
