"""What the tests of the runtime share."""


def refuse_perf(kymo):
    """From now on, runs kymo under a seccomp filter that refuses perf_event_open."""
    wrapper = kymo.folder / kymo.build("without_perf.c")
    script = kymo.write("kymo-without-perf", f'#!/bin/sh\nexec {wrapper} {kymo.binary} "$@"\n')
    script.chmod(0o755)
    kymo.binary = str(script)


WAYS = {"timer": ["--sampler", "timer"], "all": ["--sampler", "timer", "--all"]}


def same_as_alone(kymo, way, *command, **options):
    """Records a command with the runtime in it, and checks that it does what it does alone."""
    alone = kymo.execute(*command, status=None, **options)
    done = kymo.record(*command, flags=["-q", *WAYS[way]], status=None, **options)
    assert (done.stdout, done.stderr) == (alone.stdout, alone.stderr)
    assert done.returncode == alone.returncode
    return done
