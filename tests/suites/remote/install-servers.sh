#!/usr/bin/env bash
# Installs the servers that the remote's tests use, and fills a folder with links to their programs.
# For a command that was built without the network stores, it removes that folder, and their cases are skipped.
# Usage: install-servers.sh COMMAND FOLDER
set -euo pipefail
scripts=$(cd "$(dirname "$0")/../../../scripts" && pwd)
links=$2

if grep -qF 'built without the cargo feature' "$1"; then
    rm -rf "$links"
    exit
fi

conda=$("$scripts/fetch-conda.sh" remote-servers valkey-server=9.1.0 minio-server=2025.01.20.14.49.07 openssl=3 rclone=1.73.3)
mkdir -p "$links"
ln -sf "$conda"/bin/{valkey-server,valkey-cli,minio,openssl,rclone} "$links"

# The emulators go inside the same folder, so they are installed again when it is.
"$scripts/packages.sh" emulators
if [[ ! -e $conda/gcs/bin/gcp-storage-emulator ]]; then
    echo "Installing gcp-storage-emulator from PyPI into $conda"
    python3 -m venv --clear "$conda/gcs"
    "$conda/gcs/bin/pip" install -q --disable-pip-version-check gcp-storage-emulator==2026.7.19
fi
if [[ ! -e $conda/azure/node_modules/.bin/azurite-blob ]]; then
    echo "Installing Azurite from npm into $conda"
    npm install --prefix "$conda/azure" --silent --no-audit --no-fund --ignore-scripts --omit=optional azurite@3.35.0
fi
ln -sf "$conda/gcs/bin/gcp-storage-emulator" "$conda/azure/node_modules/.bin/azurite-blob" "$links"
