# For the runtime and the heap.
# shellcheck shell=bash
test_packages+=(git valgrind libjemalloc2 libtcmalloc-minimal4)
bench_packages+=(heaptrack)
