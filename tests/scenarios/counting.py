"""What the tests of kymo cc share."""

from collections import Counter

KINDS = "feedback_kinds.c"
ANSWER = {
    ("pick_branch", "branch"): {"taken": 25, "not_taken": 75},
    ("pick_case", "switch"): {"0": 20, "1": 20, "2": 20, "default": 40},
    ("both_hold", "short_circuit"): {"left_settled": 50, "right_true": 25, "right_false": 25},
    ("run_loop", "loop"): {
        "no_trip": 30,
        "with_trips": 70,
        "iterations": 420,
        "least_trips": 6,
        "most_trips": 6,
    },
    ("run_machine", "goto"): {"add_one": 3, "add_two": 1, "stop": 1},
    ("call_through", "icall"): {"step_up": 75, "step_down": 25},
    ("step_up", "invoke"): {"entries": 75},
    ("divide", "value"): {"7": 100},
    ("scale", "fp"): {"right_zero": 10, "right_one": 90},
    ("load_row", "stride"): {"24": 99},
}


def outcomes(rows, function, kind, detail=None):
    """Sums a function's sites of one kind, without the outcomes that never came."""
    sums = Counter()
    for row in rows:
        if (row["function"], row["kind"]) == (function, kind) and detail in (None, row["detail"]):
            sums += Counter(row["outcomes"])
    return dict(sums)


def entries(rows, function):
    return outcomes(rows, function, "invoke").get("entries", 0)


def recordings(kymo):
    return sorted(path.name for path in kymo.folder.glob("*.kymo"))


def count(kymo, source=KINDS, compiler="clang", mode="--count", *arguments, status=0):
    """Builds and records a program, and returns its sites."""
    program = kymo.build(source, f"$KYMO cc {mode} {compiler} -O2 -g -pthread {source}")
    kymo.record(program, *arguments, status=status)
    return kymo.rows("feedback")


def optimized_ir(kymo, compiler="clang", source=KINDS, recording="profile.kymo"):
    words = ("-O1", "-fno-inline", "-S", "-emit-llvm", "-o", "-")
    return kymo.run("cc", "--use", recording, compiler, *words, source)
