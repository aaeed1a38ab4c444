"""Runs every command of the README and the manual, and follows every link."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT
from linked import build_linked
from machine import allows_perf
from readers import find_duckdb

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What differs here from a user's machine. The last group is left to other tests, or to this run.
STAND_INS = {
    "/var/lib/kymo/api.20260314T09": "api.",
    "/var/lib/kymo/": "",
    "ssh -t server ": "",
    "-p 4242": "-p $(./server 20 >/dev/null & echo $!)",
    "-http localhost:8080": "-top",
    "perf record": "perf record -o perf.data -e cpu-clock:u --user-callchains",
    "mpirun": "mpirun --oversubscribe",
    "$PWD/build/lib/pkgconfig": "$PKG_CONFIG_PATH",
    "./dev run": "kymo",
    "tests/programs/": "",
    "examples/fleet/query.py": f"{sys.executable} query.py",
    "examples/fleet/local_spark.sh": ": test_warehouse.py runs this",
    "cmake ": ": cmake ",
    "./dev test": ":",
}
PRELUDE = """set -e -o pipefail
# The recorder is ready for a signal once it has started the program, which may since have ended.
kill() {
    while [ -e "/proc/$2" ] && ! grep -qsx "PPid:.$2" /proc/[0-9]*/status; do sleep 0.02; done
    sleep 0.1
    builtin kill "$@" || true
}
kymo() {
    case $* in
    browse*) (sleep 0.3; echo q; sleep 0.1) | TERM=xterm script -qec "kymo $*" /dev/null ;;
    *cycles*) command kymo "$@" 2>&1 | grep 'PMU\\|wrote' || [ "${PIPESTATUS[1]}" = 0 ] ;;
    *) command kymo "$@" ;;
    esac
}
"""
ONCE = """
mkdir before after src examples; cp parser.c src; mv pipeline.c visits.py examples
echo 'print(1)' > app.py
for name in my-program solver; do cp server $name; done
kymo record -q --all $COUNTERS ./server
for name in profile.kymo.old {build,host1,a,a1,a2,api.1,before/1}.kymo
do cp profile.kymo $name; done
kymo record -q --all -o host2.kymo ./server
for name in {b,b1,b2}.kymo; do cp host2.kymo $name; done; cp profile.kymo after/1.kymo
sqlite3 data.db 'CREATE TABLE orders(id)'
echo 'console.log(1)' > server.js
printf '#!/bin/sh\\njava -jar server.jar\\n' > gradlew; chmod +x gradlew
echo 'class S { public static void main(String[] a) { System.gc(); } }' > S.java
javac -J-XX:TieredStopAtLevel=1 S.java; jar cfe server.jar S S.class
printf 'my-program: count.c\\n\\t$(CC) -O2 -g count.c -o $@\\n' > Makefile
echo 'int parse(int n) { return n - 2; } int main(int n, char **v) { return parse(n); }' > count.c
"""
NEEDS_PERF = re.compile(r"perf record|record -p |--counters|--view counters|page-faults")


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def desk(make_kymo):
    """A folder with a stand-in for each file that the manual names."""
    kymo = make_kymo()
    kymo.write("parser.c", (PROGRAMS / "tour.c").read_text())
    build_linked(kymo, "parser.c", "server", "-fopenmp -Wl,--no-as-needed -lz")
    kymo.copy("orders.sql")
    examples = ROOT / "examples"
    for path in (examples / "pipeline.c", examples / "visits.py", *(examples / "fleet").iterdir()):
        kymo.write(path.name, path.read_text())
    kymo.write("cache.c", blocks_of(ROOT / "docs" / "events.md", "c")[0])
    tools = Path(kymo.binary).parent
    flags = f"Cflags: -I.\nLibs: -L{tools}/../lib -Wl,-rpath,{tools}/../lib -lkymo\n"
    kymo.write("kymo.pc", f"Name: kymo\nDescription: kymo\nVersion: 1\n{flags}")
    kymo.env["PATH"] = f"{tools}:{kymo.env['PATH']}:{Path(shutil.which('node')).parent}"
    kymo.shell(ONCE, env={"COUNTERS": "--counters page-faults" * allows_perf(kymo)})
    return kymo


def run(desk, make_kymo, script):
    # DuckDB is in the checkout, which other users may be unable to reach.
    tools = Path(find_duckdb()).parent if re.search(r"duckdb|query\.py", script) else ""
    kymo = make_kymo(as_root=bool(tools) and os.geteuid() == 0)
    subprocess.run(["cp", "-a", f"{desk.folder}/.", kymo.folder], check=True)
    for written, meant in STAND_INS.items():
        script = script.replace(written, meant)
    # In the background, the shell function would stand between `kill $!` and kymo.
    script = re.sub(r"(?m)^kymo .* &$", r"env \g<0>", script)
    settings = {"PATH": f"{desk.env['PATH']}:{tools}", "PKG_CONFIG_PATH": "."}
    kymo.shell(f"{PRELUDE}set -x\n{script}", env=settings)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "sh")], ids=lambda page: page.stem
)
def test_the_commands_of_a_page_succeed(desk, make_kymo, page):
    written = blocks_of(page, "sh")
    usable = [block for block in written if allows_perf(desk) or not NEEDS_PERF.search(block)]
    # A bare `wait` would drop the status of a command in the background.
    run(desk, make_kymo, "".join(block + "wait $!\n" * (" &\n" in block) for block in usable))
    if usable != written:
        pytest.skip("some of its commands need perf events, which are refused here; the rest ran")


def test_the_commands_in_the_text_succeed(desk, make_kymo):
    text = "".join(page.read_text() for page in PAGES)
    commands = set(re.findall(r"`(kymo (?:report|export|schema|man) [^`]+)`", text))
    commands = {each for each in commands if allows_perf(desk) or not NEEDS_PERF.search(each)}
    counted = {each for each in commands if re.search("feedback|advice|lcov", each)}
    assert len(commands) > len(counted) > 0
    script = [
        *(each.replace("man -l -", "mandoc") for each in commands - counted),
        "make -B CC='kymo cc --count clang'; kymo record ./my-program input",
        *counted,
    ]
    run(desk, make_kymo, "\n".join(script).replace("NAME", "parse").replace("FILE", "a.kymo"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_commands_are_marked(page):
    assert not re.search(r"^\n```\n(kymo|\./dev) ", page.read_text(), re.M)
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
        ]
