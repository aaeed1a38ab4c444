#!/usr/bin/env bash
# arm64_sysroot.sh FOLDER PACKAGE...: unpacks Debian's arm64 packages, with all that they depend on,
# into FOLDER. The machine's own packages and architectures stay as they are.
set -euo pipefail

folder=$1
shift
mkdir -p "$folder"/apt/{lists,archives}/partial
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
    -o APT::Sandbox::User="$(id -un)" -o Dir::State::Status=/dev/null
    -o Dir::State::Lists="$folder/apt/lists" -o Dir::Cache="$folder/apt")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "$@"
for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
find "$folder" -type l -lname '/*' -printf '%l\0%p\0' |
    while IFS= read -rd '' target && IFS= read -rd '' link; do
        ln -sfn "$folder$target" "$link"
    done
