#!/usr/bin/env bash
# Makes packages that need no Rust to use: for Linux a tarball and, where there is dpkg, a .deb; for Windows a zip.
# Each system also gets a Python wheel.
# The system `native` is what CARGO_OUTPUT_DIR holds. The others are built here, the Linux ones for glibc 2.28.
# Usage: [PROFILE=dev] scripts/dist.sh CARGO_OUTPUT_DIR DESTINATION [native|x86_64-linux|aarch64-linux|x86_64-windows]...
set -euo pipefail
umask 022
native=$(realpath "$1")
mkdir -p "$2"
to=$(realpath "$2")
shift 2
cd "$(dirname "$0")/.."
version=$(grep -m 1 '^version = ' Cargo.toml | cut -d '"' -f 2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# add_documents FOLDER RUST_TARGET
add_documents() {
    install -D -m 644 -t "$1" README.md CHANGELOG.md LICENSE-*
    cp -r docs "$1"
    # The licences of the linked crates require their notices to be shipped with the binaries.
    "${CARGO:-cargo}" tree --locked --target "$2" --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p} {l}' |
        grep -vE '^(oclshim|$)' | sort -u | while read -r crate release license; do
        printf '\n======== %s %s: %s\n\n' "$crate" "$release" "$license"
        find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${release#v}" -maxdepth 1 -type f \
            \( -iname 'licen[cs]e*' -o -iname 'copy*' \) -exec cat {} +
    done >"$1/THIRD-PARTY-LICENSES"
}

# pack_linux ARCHITECTURE CARGO_OUTPUT_DIR BINUTILS_PREFIX
pack_linux() {
    local name=oclshim-$version-$1-linux tree=$work/deb/usr programs architecture glibc
    HOST_OCLSHIM=$native/oclshim scripts/install.sh "$2" "$tree"
    mapfile -t programs < <(find "$tree/bin" "$tree/lib" -type f -perm -u+x)
    "$3strip" --strip-unneeded "${programs[@]}"
    "$3strip" --strip-debug "$tree/lib/liboclshim.a"
    add_documents "$tree/share/doc/oclshim" "$1-unknown-linux-gnu"
    tar -czf "$to/$name.tar.gz" -C "$work/deb" --sort=name --owner=0 --group=0 --transform "s/^usr/$name/" usr
    echo "$to/$name.tar.gz"
    glibc=$("$3objdump" -p "${programs[@]}" | sed -n 's/.*GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -1)
    scripts/dist-wheel.sh "$tree" "manylinux_${glibc/./_}_$1" "$to"

    if ! command -v dpkg-deb >/dev/null; then
        echo "There is no dpkg-deb, so no .deb was made." >&2
        return
    fi
    case $1 in
    x86_64) architecture=amd64 ;;
    aarch64) architecture=arm64 ;;
    *) architecture=$(dpkg --print-architecture) ;;
    esac
    mkdir "$work/deb/DEBIAN"
    sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@GLIBC@/$glibc/; s/@SIZE@/$(du -sk "$tree" | cut -f1)/" \
        packaging/control.in >"$work/deb/DEBIAN/control"
    echo 'activate-noawait ldconfig' >"$work/deb/DEBIAN/triggers"
    dpkg-deb --build --root-owner-group -Zgzip -z6 "$work/deb" "$to/oclshim_${version}_$architecture.deb" >/dev/null
    echo "$to/oclshim_${version}_$architecture.deb"
}

pack_windows() {
    local name=oclshim-$version-x86_64-windows
    make --no-print-directory -s -C tests/ports/windows stage "PROFILE=${PROFILE:-release}" >&2
    cp -rL build/ports/windows/stage "$work/$name"
    find "$work/$name" \( -name '*.exe' -o -name '*.dll' \) -exec x86_64-w64-mingw32-strip --strip-unneeded {} +
    add_documents "$work/$name/share/doc/oclshim" x86_64-pc-windows-gnu
    rm -f "$to/$name.zip"
    (cd "$work" && zip -qrX "$to/$name.zip" "$name")
    echo "$to/$name.zip"
    scripts/dist-wheel.sh "$work/$name" win_amd64 "$to"
}

for system in "${@:-native}"; do
    case $system in
    native) pack_linux "$(uname -m)" "$native" "" ;;
    x86_64-linux | aarch64-linux)
        built=$(scripts/build-linux.sh "${system%-linux}")
        pack_linux "${system%-linux}" "$built" "$system-gnu-"
        ;;
    x86_64-windows) pack_windows ;;
    *) echo "There is no system $system; the names are native, x86_64-linux, aarch64-linux and x86_64-windows." >&2 && exit 2 ;;
    esac
    rm -rf "${work:?}"/*
done
