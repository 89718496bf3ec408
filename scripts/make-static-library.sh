#!/usr/bin/env bash
# Makes the static library that users get, and prints its path. Cargo's own also defines the symbols of Rust's
# runtime, which clash with those of any other Rust code in the program. In this one only oclshim_* are visible.
# Usage: scripts/make-static-library.sh CARGO_OUTPUT_DIR
# For a cross build, LD, OBJCOPY, NM and AR name the target's tools. By default they are Debian's.
set -euo pipefail
original=$1/liboclshim.a
result=$1/liboclshim-static.a
if [[ -e $result && ! $original -nt $result && ! $original -ot $result ]]; then
    echo "$result"
    exit
fi

# Cargo names the folder above a cross build's after its target.
target=$(basename "$(dirname "$(realpath "$1")")")
case $target in
*-pc-windows-gnu) tools=${target%%-*}-w64-mingw32- ;;
"$(uname -m)"-*) tools= ;;
*-unknown-linux-*) tools=${target/-unknown/}- ;;
*) tools= ;;
esac
objcopy=${OBJCOPY:-${tools}objcopy}
work=$(mktemp -d "$result.XXXXXX")
trap 'rm -rf "$work"' EXIT

# Prints each symbol's name and type.
symbols_of() { "${NM:-${tools}nm}" --defined-only -P "$@" 2>/dev/null | awk 'NF > 2 {print $1, $2}' | sort -u; }
without_bitcode=(--remove-section .llvmbc --remove-section .llvmcmd)

if [[ $target == *-windows-* ]]; then
    # MinGW cannot merge objects that import from DLLs, so the other symbols get a prefix instead.
    # Imports keep their names: each has a symbol of type I.
    "$objcopy" "${without_bitcode[@]}" "$original" "$work/plain.a"
    symbols_of -g "$work/plain.a" >"$work/symbols"
    awk 'NR == FNR {if ($2 == "I") imported[$1]; next}
         !/^oclshim_/ && !($1 in imported) && !(("__imp_" $1) in imported) && !seen[$1]++ {print $1, "oclshim_private_" $1}' \
        "$work/symbols" "$work/symbols" >"$work/renamed"
    "$objcopy" --redefine-syms "$work/renamed" "$work/plain.a" "$work/liboclshim.a"
else
    # A symbol can be local only if all its users are in one object.
    mapfile -t public < <(symbols_of -D "$1/liboclshim.so" | grep -o '^oclshim_[^ ]*')
    "${LD:-${tools}ld}" -r "${public[@]/#/--undefined=}" "$original" -o "$work/oclshim.o"
    # Without groups, the linker cannot replace a section of ours by another Rust library's of that name.
    "$objcopy" "${without_bitcode[@]}" --remove-section .group --wildcard '--keep-global-symbol=oclshim_*' "$work/oclshim.o"
    "${AR:-${tools}ar}" rcsD "$work/liboclshim.a" "$work/oclshim.o"
fi
touch -r "$original" "$work/liboclshim.a"
mv "$work/liboclshim.a" "$result"
echo "$result"
