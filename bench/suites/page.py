"""The web page of a million samples, beside speedscope with the same samples."""

import json
import statistics
from typing import Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    MEMORY_CAP_BYTES,
    ROOT,
    Bench,
    Command,
    Row,
    duration,
    fraction_row,
    median_ratio,
    size,
)

SAMPLES = 1_000_000
MAX_PAGE_BYTES = 10_000_000
ROUNDS = 3
# Chromium reserves far more addresses than it uses, so its cap is on data.
CAPPED_NODE: Command = ["prlimit", "--as=unlimited", f"--data={MEMORY_CAP_BYTES}", "node"]


def bench_page(bench: Bench) -> Iterator[Row]:
    bench.output([ROOT / "scripts" / "web_tools.sh"])
    bench.output([BENCH_PROGRAMS / "many_samples", str(SAMPLES), "profile.kymo"])
    writing = bench.seconds([KYMO, "view", "--no-open"])
    bench.output([KYMO, "export", "--to", "speedscope", "-o", "profile.speedscope.json"])
    page_bytes = bench.size("profile.html")
    yield Row(
        "The page of a million samples",
        f"{size(page_bytes)}, written in {duration([writing])}",
        f"speedscope's file {size(bench.size('profile.speedscope.json'))}",
        size(page_bytes),
        size(MAX_PAGE_BYTES),
        page_bytes < MAX_PAGE_BYTES,
    )
    timer = ROOT / "web" / "tools" / "time_pages.js"
    rounds = json.loads(
        bench.output([*CAPPED_NODE, timer, "profile.html", "profile.speedscope.json", str(ROUNDS)])
    )
    ready = [one["ready"] for one in rounds]
    peer = [one["peer"] for one in rounds]
    zoom = [statistics.median(one["zooms"]) for one in rounds]
    theirs = f"speedscope ready in {duration(peer)}"
    yield fraction_row(
        "Ready, to a flame graph", duration(ready), theirs, median_ratio(ready, peer), 1
    )
    yield fraction_row("Redrawing a zoom", duration(zoom), theirs, median_ratio(zoom, peer), 10)
    own = f"the page ready in {duration(ready)}"
    yield fraction_row("Redrawing a zoom", duration(zoom), own, median_ratio(zoom, ready), 10)
