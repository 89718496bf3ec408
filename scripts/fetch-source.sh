#!/usr/bin/env bash
# Downloads Debian's or Ubuntu's source of an installed package into the working directory, which it also
# uses for a private list of sources, so that the system's settings stay as they are.
# Usage: scripts/fetch-source.sh PACKAGE
set -euo pipefail
(($# == 1)) || { echo "usage: $0 PACKAGE" >&2 && exit 2; }
package=$(dpkg-query -W -f '${source:Package}=${source:Version}' "$1")

mkdir -p sources lists/partial
shopt -s nullglob
for list in /etc/apt/sources.list* /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    [[ ! -f $list ]] || sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"sources/${list##*/}"
done
apt=(apt-get -qq -oDir::Etc::SourceList=/dev/null "-oDir::Etc::SourceParts=$PWD/sources"
    "-oDir::State::Lists=$PWD/lists" "-oDir::Cache=$PWD" "-oAPT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source --download-only "$package" >/dev/null
