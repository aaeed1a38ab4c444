# The language runtimes that the tests record. Building needs none of their headers.
# shellcheck shell=bash
test_packages+=(libomp-dev gfortran libgc-dev default-jdk-headless nodejs)
bench_packages+=(clang libomp-dev default-jdk-headless)
