# What would otherwise show only in a release.
# shellcheck shell=bash disable=SC2154

# If this fails, packaging/workspace lacks a link.
test_the_crate_carries_every_other_crate_whole() {
    [[ -e $root/.git ]] || skip "this is not a checkout"
    diff <(cd "$root" && git ls-files Cargo.lock crates fuzz | sort) \
        <(cd "$root" && cargo package --list --allow-dirty --quiet -p oclshim | sed -n 's/\.kept$//; s|^packaging/workspace/||p' | sort)
}

test_a_fully_static_executable_is_told_why_it_has_no_opencl() {
    use_fast_driver
    for kind in -static -static-pie; do
        cc "$kind" "-I$stage/include" "$here/no_loader.c" "$stage/lib/liboclshim.a" -lpthread -ldl -lm -o app
        prints "is fully static" ./app
    done
}
