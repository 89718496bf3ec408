#!/usr/bin/env bash
# Unpacks packages of one Debian release into a folder, without their dependencies and without
# touching the system. It uses the Debian mirror that this machine uses.
# Usage: scripts/fetch-debian.sh RELEASE FOLDER PACKAGE...
set -euo pipefail
(($# >= 3)) || { echo "usage: $0 RELEASE FOLDER PACKAGE..." >&2 && exit 2; }
release=$1 folder=$2

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[[ $mirror ]] || { echo "apt knows no Debian mirror; on Debian, run apt-get update" >&2 && exit 1; }

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$folder"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$state/sources.list"
cat >"$state/apt.conf" <<EOF
Dir::Etc { SourceList "$state/sources.list"; SourceParts "-"; };
Dir::State { Lists "$state/lists"; Status "/dev/null"; };
Dir::Cache "$state";
APT::Sandbox::User "$(id -un)";
EOF
apt-get -qq -c "$state/apt.conf" update --error-on=any
(cd "$state" && apt-get -qq -c apt.conf download "${@:3}")
for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
