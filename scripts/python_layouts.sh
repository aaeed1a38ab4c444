#!/usr/bin/env bash
# Writes src/languages/python/layouts.c from CPython's own headers.
# Usage: scripts/python_layouts.sh INCLUDE_FOLDER..., such as PREFIX/include/python3.12, oldest first.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/..
probe=$(mktemp)
trap 'rm -f "$probe"' EXIT

# row FOLDER [CC_OPTION...]
row() {
    cc -w -DPy_BUILD_CORE -I"$1" -I"$1/internal" -I"$1/internal/mimalloc" "${@:2}" \
        "$root/scripts/python_layout.c" -o "$probe"
    "$probe"
}

table=$(
    set -e
    echo '/* Made by scripts/python_layouts.sh. Do not edit. */'
    printf '#include "languages/python/layout.h"\n\nconst PythonLayout python_layouts[] = {\n'
    for folder in "$@"; do
        row "$folder"
        # The same headers serve the free-threaded build, in the versions that have one.
        [ ! -e "$folder/internal/pycore_brc.h" ] || row "$folder" -DPy_GIL_DISABLED=1
    done
    echo '{0},'
    echo '};'
)
clang-format --assume-filename="$root/layouts.c" <<<"$table" >"${LAYOUTS:-$root/src/languages/python/layouts.c}"
