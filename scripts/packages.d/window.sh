# For MPI jobs and the terminal browser.
# shellcheck shell=bash
build_packages+=(libncurses-dev)
test_packages+=(openmpi-bin python3-pyte)
