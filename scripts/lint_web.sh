#!/usr/bin/env bash
# Checks the format, types and lint of web/. With --fix, it reformats first.
set -euo pipefail
scripts=$(dirname "$(readlink -f "$0")")
"$scripts/web_tools.sh"
cd "$scripts/../web"
PATH=$PWD/node_modules/.bin:$PATH
[ "${1:-}" != --fix ] || prettier --log-level warn --write .
prettier --log-level warn --check .
tsc
eslint --max-warnings 0 .
