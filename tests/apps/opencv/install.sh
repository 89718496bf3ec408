#!/usr/bin/env bash
# Installs what the tests need, and the library of OpenCV's video module, which the ported files call.
set -euo pipefail
scripts=$(dirname "$0")/../../../scripts
"$scripts/packages.sh" test
"$scripts/drivers.sh"
# Its -dev package would bring a whole desktop, and the source package has the headers.
video=$(dpkg-query -W -f '${Depends}' libopencv-core-dev | grep -oE 'libopencv-core[0-9][0-9a-z.]*' | sed s/core/video/)
[[ $(dpkg-query -W -f '${db:Status-Status}' "$video" 2>/dev/null) != installed ]] || exit 0
echo "Installing the missing system package $video"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$video" >/dev/null
