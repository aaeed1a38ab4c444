# Counters are named by libpfm4.
# shellcheck shell=bash
build_packages+=(libpfm4-dev)
