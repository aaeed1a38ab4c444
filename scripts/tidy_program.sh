#!/usr/bin/env bash
# tidy_program.sh STAMP_FOLDER FILE: runs clang-tidy on a program that CMake does not build,
# unless it has passed since it last changed.
set -euo pipefail

stamp=$1/${2//\//_}
[ ! "$stamp" -nt "$2" ] || exit 0
flags=()
[[ $2 != *.cc ]] || flags=(-std=c++17 -fsized-deallocation)
log=$(clang-tidy --quiet "$2" -- "${flags[@]}" -Wno-unknown-attributes -Iinclude -Isrc 2>&1) || {
    echo "$log" >&2
    exit 1
}
mkdir -p "$1"
touch "$stamp"
