#!/usr/bin/env bash
# Runs a command in which `wine` starts a Windows program, with the staged oclshim on its PATH.
# Wine gets a new prefix. Afterwards Wine is stopped, and the prefix is removed.
# Usage: tests/ports/windows/with-wine.sh COMMAND...
set -euo pipefail
out=$(cd "$(dirname "$0")/../../.." && pwd)/build/ports/windows
# A prefix has a link to /, so it stays out of the tree, where tools that follow links would walk the whole disk.
WINEPREFIX=$(mktemp -d)
export WINEPREFIX WINEDEBUG=${WINEDEBUG:--all} WINEPATH=$out/stage/bin LC_ALL=C.UTF-8
# No .NET, browser, menus or debugger: each would wait for a user.
export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;opencl=native"
unset DISPLAY WAYLAND_DISPLAY

trap 'wineserver --kill && wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
# Otherwise every program would wait for Wine's services to start again.
wineserver --persistent
wine wineboot >"$out/wine.log" 2>&1 || { cat "$out/wine.log" >&2 && exit 1; }
cp "$out"/tests/system/*.dll "$WINEPREFIX/drive_c/windows/system32"
LD_PRELOAD=$out/tests/preload.so "$@"
