"""Recordings with spans of every kind, made up from a seed or to order."""

import random

from harness import MS
from spec_writer import SAMPLE_COLUMNS, Recording

OWNED = "time:time process:u32 thread:u32"
ZONE_COLUMNS = f"{OWNED} name:string duration:duration self:duration depth:u32 unfinished:bool"
WAIT_COLUMNS = (
    f"{OWNED} duration:duration state:unknown|runnable|sleep|futex stack:stack count:u64"
    " summed:bool stretch:u64"
)
SPAN = "time:time duration:duration process:u32 thread:u32"
LOCK_COLUMNS = (
    f"{SPAN} stack:stack kind:mutex|read_lock|write_lock|spin_lock|semaphore|condition"
    " contended:bool symbol:string holder_stack:stack"
)
IO_COLUMNS = (
    f"{SPAN} stack:stack call:open|close|read|write counted:bool fd:i32 opening:u32 file:string"
    " read_bytes:u64 write_bytes:u64 failed:bool error:string"
)
GC_COLUMNS = f"{SPAN} collection:u64 stack:stack collector:string cause:string finished:bool"


def every_kind(seed=1, names=("one", "two", "three"), count=150):
    """400 ms on three threads. All that a thread does has its own name in it."""
    pick = random.Random(seed)
    tables = {name: [] for name in "samples waits locks io gc phases zones marks".split()}
    for thread, name in enumerate(names, 1):
        for number, start in enumerate(sorted(pick.sample(range(400 * MS), count))):
            length = pick.randrange(1, pick.choice([900, MS, 60 * MS]))
            owned, span = (start, 1, thread), (start, length, 1, thread)
            stack = ["main", f"{name}_{pick.randrange(3)}"]
            label = f"{name}_label_{pick.randrange(3)}"
            is_odd = pick.randrange(2)
            state = pick.choice(["runnable", "sleep", "futex"])
            tables["samples"].append((*owned, 0, stack, pick.randrange(1, MS)))
            tables["waits"].append((*owned, length, state, stack, 1, is_odd, is_odd * 3 * length))
            kind = "mutex" if is_odd else "condition"
            tables["locks"].append((*span, stack, kind, is_odd, label, stack[::-1]))
            result = (0, 0, 1, "EIO") if number % 7 == 0 else (length % 5000, 0, 0, "")
            opening = 10 * thread + number % 4
            tables["io"].append((*span, stack, "read", 1, is_odd - 1, opening, label, *result))
            collection = 1000 * thread + number
            tables["gc"].append((*span, collection, stack, f"{name}_gc", label, is_odd))
            tables["phases"].append((start, length // 2, 1, thread, collection, label))
            tables["marks"].append((*owned, label))
        for start in range(0, 400 * MS, 40 * MS):
            inner = pick.randrange(1, 20 * MS)
            outer = inner + 5 * MS + pick.randrange(10 * MS)
            tables["zones"].append((start, 1, thread, f"{name}_frame", outer, outer - inner, 0, 0))
            tables["zones"].append((start + 5 * MS, 1, thread, f"{name}_paint", inner, inner, 1, 0))
    recording = Recording(threads=[f"{name}_thread" for name in names])
    recording.add("kymo_samples", SAMPLE_COLUMNS, tables["samples"])
    recording.add("kymo_waits", WAIT_COLUMNS, tables["waits"])
    recording.add("kymo_lock_waits", LOCK_COLUMNS, tables["locks"])
    recording.add("kymo_lock_blames", LOCK_COLUMNS, [row for row in tables["locks"] if row[6]])
    recording.add("kymo_io_calls", IO_COLUMNS, tables["io"])
    recording.add("kymo_gc", GC_COLUMNS, tables["gc"])
    recording.add("kymo_gc_phases", f"{SPAN} collection:u64 name:string", tables["phases"])
    recording.add("kymo_zones", ZONE_COLUMNS, tables["zones"])
    recording.add("kymo_marks", f"{OWNED} name:string", tables["marks"])
    levels = [(*row[:3], f"{row[3]}_level", row[0] % 9 + 1) for row in tables["marks"]]
    return recording.add("kymo_counters", f"{OWNED} name:string value:f64", levels)


def stuck():
    """From 100 ms to 900 ms, the thread waits in `want` for `ledger`, which `hold` has."""
    stack, start, length = ["main", "want"], 100 * MS, 800 * MS
    wait = (start, length, 1, 1, stack, "mutex", 1, "ledger", ["main", "hold"])
    idle = (0, 50 * MS, 1, 1, stack, "condition", 0, "has_work", [])
    recording = Recording().samples({"main": 100})
    recording.add("kymo_waits", WAIT_COLUMNS, [(start, 1, 1, length, "futex", stack, 1, 0, 0)])
    recording.add("kymo_lock_waits", LOCK_COLUMNS, [wait, idle])
    recording.add("kymo_lock_blames", LOCK_COLUMNS, [wait])
    zones = [
        (0, 1, 1, "all", 1000 * MS, 200 * MS, 0, 0),
        (start, 1, 1, "ask", length, length, 1, 0),
    ]
    recording.add("kymo_pauses", "time:time paused:bool", [(920 * MS, 1), (990 * MS, 0)])
    return recording.add("kymo_zones", ZONE_COLUMNS, zones).add(
        "kymo_marks", f"{OWNED} name:string", [(1000 * MS, 1, 1, "end")]
    )
