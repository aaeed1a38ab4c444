"""What the tests of the runtime share."""


def refuse_perf(kymo):
    """From now on, runs kymo under a seccomp filter that refuses perf_event_open."""
    wrapper = kymo.folder / kymo.build("without_perf.c")
    script = kymo.write("kymo-without-perf", f'#!/bin/sh\nexec {wrapper} {kymo.binary} "$@"\n')
    script.chmod(0o755)
    kymo.binary = str(script)
