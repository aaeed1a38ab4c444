# kymo cc needs the headers of LLVM's C interface. SQLite's amalgamation is made with Tcl.
# shellcheck shell=bash
build_packages+=(llvm-dev)
test_packages+=(clang-19 libclang-rt-dev lcov)
bench_packages+=(clang llvm libclang-rt-dev make tcl xz-utils)
