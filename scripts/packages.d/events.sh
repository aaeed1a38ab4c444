# The peer of the benchmark of events.
# shellcheck shell=bash
bench_packages+=(lttng-tools liblttng-ust-dev)
