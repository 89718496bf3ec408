#!/usr/bin/env bash
# Installs a MinGW build for Windows into a folder, which may be moved afterwards.
# Usage: scripts/install-windows.sh CARGO_OUTPUT_DIR DESTINATION
set -euo pipefail
root=$(dirname "$0")/..
built=$1
to=$2
version=$(grep -m 1 '^version = ' "$root/Cargo.toml" | cut -d '"' -f 2)

# Unchanged files keep their times, so that what depends on them is not rebuilt.
put() { install -D -C -m "$1" "$2" "$to/$3"; }

# Prints a DLL's .def file, from which MSVC's lib.exe makes an import library.
definitions_of() {
    printf 'LIBRARY %s\nEXPORTS\n' "$1"
    x86_64-w64-mingw32-objdump -p "$built/$1" | sed -n '/^\[Ordinal\/Name Pointer\] Table/,/^$/s/^\t\[.*[] ] */    /p'
}

put 755 "$built/oclshim.exe" bin/oclshim.exe
put 755 "$built/oclshim.dll" bin/oclshim.dll
put 644 "$built/liboclshim.dll.a" lib/liboclshim.dll.a
static=$("$root/scripts/make-static-library.sh" "$built")
put 644 "$static" lib/liboclshim.a
definitions_of oclshim.dll | put 644 /dev/stdin lib/oclshim.def
# The forwarder has the OpenCL loader's name, so it goes in a folder that is not searched by default.
put 755 "$built/oclshim_opencl.dll" lib/oclshim/OpenCL.dll
put 755 "$root/packaging/migrate_opencv.py" share/oclshim/migrate_opencv.py
(cd "$root" && find include -type f) | while read -r header; do
    put 644 "$root/$header" "$header"
done
for package in oclshim oclshim-boost; do
    sed "s/@VERSION@/$version/" "$root/packaging/$package.pc.in" | put 644 /dev/stdin "lib/pkgconfig/$package.pc"
done
for template in "$root"/packaging/cmake/*; do
    sed "s/@VERSION@/$version/" "$template" | put 644 /dev/stdin "lib/cmake/oclshim/${template##*/}"
done
