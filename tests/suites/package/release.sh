# The source tarball, and linking fully statically.
# shellcheck shell=bash disable=SC2154

test_the_source_tarball_holds_the_tracked_files() {
    [[ -e $root/.git ]] || skip "this tree is not a git checkout"
    "$root/scripts/dist-source.sh" .
    diff <(git -C "$root" ls-files | sed "s|^|oclshim-$version/|" | sort) <(tar -tf "oclshim-$version.tar.gz" | sort)
}

# Neither the script nor cargo may look into what was built, where a link can lead anywhere.
test_a_tree_without_git_gives_the_same_source_tarball() {
    "$root/scripts/dist-source.sh" .
    tar -xf "oclshim-$version.tar.gz"
    local tree=oclshim-$version
    mkdir -p outside "$tree"/{build,target,dist}
    touch outside/stranger "$tree"/{target,dist}/stranger
    ln -s "$PWD/outside" "$tree/build/link"
    "$tree/scripts/dist-source.sh" "$tree/dist"
    diff <(tar -tf "$tree.tar.gz") <(tar -tf "$tree/dist/$tree.tar.gz")
    lacks build/link cargo package --list --locked --offline --manifest-path "$tree/Cargo.toml" -p oclshim
}

test_a_fully_static_executable_is_told_why_it_has_no_opencl() {
    use_fast_driver
    for kind in -static -static-pie; do
        cc "$kind" "-I$stage/include" "$here/no_loader.c" "$stage/lib/liboclshim.a" -lpthread -ldl -lm -o app
        prints "is fully static" ./app
    done
}
