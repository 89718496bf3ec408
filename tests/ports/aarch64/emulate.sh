#!/usr/bin/env bash
# Runs a command, in which aarch64 programs start under QEMU, as do the programs that they start.
# Usage: emulate.sh COMMAND...
set -euo pipefail
QEMU_LD_PREFIX=$("$(dirname "$0")/fetch-root.sh")
export QEMU_LD_PREFIX QEMU_CPU=cortex-a57

[[ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]] || exec "$@"
# Where the system has not registered QEMU, a private namespace does. That needs Linux 6.7.
# shellcheck disable=SC2016
exec unshare --map-root-user --mount sh -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@"' sh "$@"
