# What SQL, disassembly and their tests need.
# shellcheck shell=bash

build_packages+=(libsqlite3-dev libcapstone-dev)
test_packages+=(llvm)
