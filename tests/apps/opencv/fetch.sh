#!/usr/bin/env bash
# Unpacks Debian's source package of the installed OpenCV, with the contrib modules in contrib/.
# Usage: fetch.sh FOLDER
set -euo pipefail
to=$(realpath -m "$1")
[[ ! -d $to ]] || exit 0
package=$(dpkg-query -W -f '${source:Package}=${source:Version}' libopencv-core-dev)

mkdir -p "$(dirname "$to")"
work=$(mktemp -d "$to.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
# A private list of sources, so that the system's settings stay as they are.
mkdir -p sources lists/partial tree/contrib
shopt -s nullglob
for list in /etc/apt/sources.list* /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    [[ ! -f $list ]] || sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"sources/${list##*/}"
done
apt=(apt-get -qq -oDir::Etc::SourceList=/dev/null "-oDir::Etc::SourceParts=$work/sources"
    "-oDir::State::Lists=$work/lists" "-oDir::Cache=$work" "-oAPT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source --download-only "$package" >/dev/null
tar -xf ./*.orig.tar.* -C tree --strip-components 1
tar -xf ./*.orig-contrib.tar.* -C tree/contrib --strip-components 1
mv tree "$to"
