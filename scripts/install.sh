#!/usr/bin/env bash
# Installs what cargo built into a folder, which may be moved afterwards.
# Usage: scripts/install.sh CARGO_OUTPUT_DIR DESTINATION
# For a cross build, HOST_OCLSHIM names an oclshim command that can run on this machine, and writes the manual page
# and the completions. If it is empty, they are left out.
set -euo pipefail
root=$(dirname "$0")/..
built=$1
to=$2
version=$(grep -m 1 '^version = ' "$root/Cargo.toml" | cut -d '"' -f 2)

# Unchanged files keep their times, so that what depends on them is not rebuilt.
put() { install -D -C -m "$1" "$2" "$to/$3"; }

put 755 "$built/liboclshim.so" lib/liboclshim.so.1
ln -sf liboclshim.so.1 "$to/lib/liboclshim.so"
static=$("$root/scripts/make-static-library.sh" "$built")
put 644 "$static" lib/liboclshim.a
# A build of the top package alone has no forwarder.
if [[ -e $built/liboclshim_opencl.so ]]; then
    put 755 "$built/liboclshim_opencl.so" lib/liboclshim-opencl.so.1
    ln -sf liboclshim-opencl.so.1 "$to/lib/liboclshim-opencl.so"
    # These links have the OpenCL loader's names, so they go in a folder that is not searched by default.
    mkdir -p "$to/lib/oclshim"
    ln -sf ../liboclshim-opencl.so.1 "$to/lib/oclshim/libOpenCL.so.1"
    ln -sf ../liboclshim-opencl.so.1 "$to/lib/oclshim/libOpenCL.so"
else
    echo "warning: $built has no liboclshim_opencl.so, so the forwarder is left out" >&2
fi
put 755 "$built/oclshim" bin/oclshim
command=${HOST_OCLSHIM-$built/oclshim}
if [[ $command ]]; then
    "$command" manpage | put 644 /dev/stdin share/man/man1/oclshim.1
    "$command" completions bash | put 644 /dev/stdin share/bash-completion/completions/oclshim
    "$command" completions zsh | put 644 /dev/stdin share/zsh/site-functions/_oclshim
    "$command" completions fish | put 644 /dev/stdin share/fish/vendor_completions.d/oclshim.fish
fi
put 755 "$root/packaging/migrate_opencv.py" share/oclshim/migrate_opencv.py
(cd "$root" && find include -type f) | while read -r header; do
    put 644 "$root/$header" "$header"
done
for template in "$root"/packaging/*.pc.in; do
    sed "s/@VERSION@/$version/" "$template" | put 644 /dev/stdin "lib/pkgconfig/$(basename "$template" .in)"
done
for template in "$root"/packaging/cmake/*; do
    sed "s/@VERSION@/$version/" "$template" | put 644 /dev/stdin "lib/cmake/oclshim/${template##*/}"
done
