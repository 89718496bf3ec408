#!/usr/bin/env bash
# Runs a command in which `wine` starts a Windows program, in a prefix of the tests' own, with the staged
# oclshim on its PATH. Wine is stopped afterwards.
# Usage: tests/ports/windows/with-wine.sh COMMAND...
set -euo pipefail
out=$(cd "$(dirname "$0")/../../.." && pwd)/build/ports/windows
export WINEPREFIX=$out/wine WINEDEBUG=${WINEDEBUG:--all} WINEPATH=$out/stage/bin LC_ALL=C.UTF-8
# No .NET, browser, menus or debugger: each would wait for a user.
export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;opencl=native"
unset DISPLAY WAYLAND_DISPLAY

mkdir -p "$WINEPREFIX"
trap 'wineserver --kill && wineserver --wait; rm -rf "$WINEPREFIX"/drive_c/users/*/Temp/oclshim-test-*' EXIT
# Otherwise every program would wait for Wine's services to start again.
wineserver --persistent
wine wineboot >"$out/wine.log" 2>&1 || { cat "$out/wine.log" >&2 && exit 1; }
cp "$out"/tests/system/*.dll "$WINEPREFIX/drive_c/windows/system32"
LD_PRELOAD=$out/tests/preload.so "$@"
