#!/usr/bin/env bash
# Runs a command on one of the drivers that scripts/drivers.sh found.
# Usage: scripts/with-driver.sh NAME COMMAND...
set -euo pipefail
mapfile -t variables <"$(dirname "$0")/../build/drivers/$1.env"
exec env "${variables[@]}" "${@:2}"
