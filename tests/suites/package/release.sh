# The source tarball, and the static library.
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

test_the_static_library_exports_only_the_c_interface() {
    diff <(nm -g --defined-only -j "$stage/lib/liboclshim.a" | grep -v '^$' | grep -v ':$' | sort) \
        <(nm -D --defined-only -j "$stage/lib/liboclshim.so" | grep '^oclshim_' | sort)
}

# Each Rust runtime must go on catching its own panics.
test_the_static_library_links_beside_other_rust_code() {
    set_up_project
    export PATH=$stage/bin:$PATH
    cc -c "-I$stage/include" -Dmain=run_kernel project/app.c
    rustc "$here/other.rs" --crate-type staticlib
    echo 'int run_both(void); int main(void) { return run_both(); }' >main.c
    local ours=("-Wl,--whole-archive" "$stage/lib/liboclshim.a" "-Wl,--no-whole-archive")
    cc main.c app.o "${ours[@]}" libother.a -lOpenCL -lpthread -ldl -lm -o first
    cc main.c app.o libother.a "${ours[@]}" -lOpenCL -lpthread -ldl -lm -o second
    ar rcs libapp.a app.o
    rustc "$here/other.rs" -o rust -L . -L "$stage/lib" -l static=app -l static=oclshim -l OpenCL
    for program in first second rust; do
        prints "scale(7) = 42, by 1 worker" "./$program"
    done
}
