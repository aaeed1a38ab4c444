#!/usr/bin/env bash
# Fails if two types in src have one name. A type's name means one thing in the whole tree.
set -euo pipefail
cd "$(dirname "$0")/.."

clashes=$(grep -rhoP '^(typedef )?(struct|enum|union) \K\w+(?= \{)' src | sort | uniq -d)
for name in $clashes; do
    grep -rnE "^(typedef )?(struct|enum|union) $name \{" src >&2
done
[ -z "$clashes" ] || { echo "give each of these types a name of its own" >&2 && exit 1; }
