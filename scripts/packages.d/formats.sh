# For exports and imports, and the other tools that check them.
# shellcheck shell=bash
build_packages+=(libxxhash-dev)
test_packages+=(golang-go linux-perf valgrind)
