#!/usr/bin/env bash
# Installs the npm packages that test, lint and benchmark the web page, unless they are there.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../web"
exec 9<package.json
flock 9
if ! cmp -s package-lock.json node_modules/.installed; then
    echo "dev: installing the npm packages of web/" >&2
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    cp package-lock.json node_modules/.installed
fi
