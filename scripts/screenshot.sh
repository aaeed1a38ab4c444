#!/usr/bin/env bash
# Makes the README's picture, from a recording of the README's example.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
scripts/web_tools.sh
./dev run record -q -o build/orders.kymo -- sqlite3 :memory: <tests/programs/orders.sql >/dev/null
./dev run view build/orders.kymo --no-open
node web/tools/screenshot.js build/orders.html panel=flame docs/flame-graph.png
