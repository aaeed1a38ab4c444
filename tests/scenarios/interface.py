"""Lists the names on which users' programs and scripts may depend.

Run it to write those of the current build to tests/recordings/interface.txt."""

import json
import re
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path

from harness import PROGRAMS, ROOT

KEPT = ROOT / "tests" / "recordings"
KEPT_NAMES = KEPT / "interface.txt"
RECORDING = KEPT / "format-1-tour.kymo"
MERGED = KEPT / "format-1-all.kymo"  # that, and one with an archive, warnings and a loss
BUILD = ROOT / "build"
VIEW_OPTIONS = {
    "butterfly": ["--function", "parse"],
    "groups": ["--by", "thread"],
    "tail": ["--zone", "fill"],
}
GROUPINGS = {
    "io": ["opening", "error", "size", "slowest"],
    "pipeline": ["stage"],
    "resources": ["interval"],
    "tail": ["span"],
}
NAMED_BY_DATA = ("tables.", "settings.", "losses.")


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def kymo(*arguments):
    return output(BUILD / "bin" / "kymo", *arguments)


def listed(help_text, title):
    section = re.search(rf"^{title}:\n(.*?)\n\n", help_text, re.M | re.S)[1]
    return re.findall(r"^  ([a-z]\S*)", section, re.M)


def command_line():
    for verb in listed(kymo("--help"), "Verbs"):
        flags = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", kymo(verb, "--help"), re.M)
        yield from (f"flag {verb} {flag}" for pair in flags for flag in pair if flag)
    for title in ("Formats", "Metrics"):
        names = listed(kymo("export", "--help"), title)
        yield from (f"{title.lower()[:-1]} {name}" for name in names)


def keys_of(value, path=""):
    """The paths of a JSON document's fields, less those whose names are data."""
    if isinstance(value, list):
        for item in value[:1]:
            yield from keys_of(item, f"{path}[].")
    elif isinstance(value, dict) and path not in NAMED_BY_DATA:
        for key, member in value.items():
            yield path + key
            yield from keys_of(member, f"{path}{key}{'.' * isinstance(member, dict)}")


def fields():
    views = {view: VIEW_OPTIONS.get(view, []) for view in listed(kymo("report", "--help"), "Views")}
    commands = {
        f"report.{view}": ["report", RECORDING, "--view", view, *options]
        for view, options in views.items()
    }
    for view, groupings in GROUPINGS.items():
        for by in groupings:
            commands[f"report.{view}.{by}"] = [*commands[f"report.{view}"], "--by", by]
    commands |= {verb: [verb, MERGED] for verb in ("info", "schema")}
    commands |= {"diff": ["diff", RECORDING, KEPT / "format-1-cpu.kymo"], "doctor": ["doctor"]}
    commands |= {verb: [verb, RECORDING] for verb in ("watch", "explain")}
    for name, command in commands.items():
        document, _ = json.JSONDecoder().raw_decode(kymo(*command, "--format", "json"))
        yield from (f"field {name} {path}" for path in keys_of(document))


def record_tour(folder):
    flags = output("pkg-config", "--cflags", "--libs", BUILD / "lib/pkgconfig/kymo.pc").split()
    program, path = folder / "tour", folder / "tour.kymo"
    source = [PROGRAMS / "tour.c", "-g", "-fopenmp", "-lz", *flags]
    kymo("cc", "--count", "gcc", *source, "-o", program)
    tracing = ["--trace=parse", "--trace-threshold=1s"]
    kymo("record", "--all", "--archive", *tracing, "-o", path, program)
    return path


def tables(folder):
    """An old file has its own schema, so it serves only for the tables that a new one lacks."""
    fresh = record_tour(folder)
    schemas = {}
    for path in (MERGED, fresh):
        rows = json.loads(kymo("schema", path, "--format", "json"))["rows"]
        schemas |= {name: list(own) for name, own in groupby(rows, lambda row: row["table"])}
    for row in (row for name in schemas if name.startswith("kymo_") for row in schemas[name]):
        if row["kind"] == "column":
            yield f"column {row['table']} {row['column']} {row['type']}"
        elif row["kind"] == "state":
            yield f"state {row['table']} {row['column']} {row['name']}"
    kymo("export", fresh, "--to", "sqlite", "--table", "samples", "-o", folder / "db")
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
    for line in output("sqlite3", "-separator", " ", folder / "db", query).splitlines():
        yield f"warehouse {line}"


def in_sources():
    """The names that no command lists."""
    for kind, files, pattern in (
        ("variable", "src/**/*.[ch]", r'"(KYMO_(?!CC_|CHANNEL|NAME_FD)[A-Z_]+)"'),
        ("function", "src/query/filter/term_calls.c", r'^    \{"(\w+)", "'),
        ("sql", "src/query/sql/sql_functions.c", r'^    \{"(\w+)", -?\d'),
        ("unit", "src/util/amount.c", r'^    \{"(\w+)", "'),
        ("abi", "include/kymo/abi.h", r"KYMO_\w+ = \d+"),
    ):
        text = "".join(path.read_text() for path in ROOT.glob(files))
        yield from (f"{kind} {name}" for name in re.findall(pattern, text, re.M))


def library():
    for line in output("nm", "-D", "--defined-only", BUILD / "lib" / "libkymo.so").splitlines():
        yield f"symbol {line.split()[-1]}"
    private = (ROOT / "include/kymo/abi.h").read_text()
    for header in ("kymo.h", "kymo/pipeline.h"):
        text = Path(ROOT, "include", header).read_text()
        names = re.findall(
            r"\b(?:kymo_(?!abi|kind_|zone_,)|KYMO_(?!H\b|\w+_H\b)|Kymo)\w*[^\W_]\b", text
        )
        yield from (f"header {name}" for name in names if f"struct {name} {{" not in private)


def all_names():
    with tempfile.TemporaryDirectory() as folder:
        return {*command_line(), *fields(), *tables(Path(folder)), *in_sources(), *library()}


if __name__ == "__main__":
    KEPT_NAMES.write_text("".join(f"{name}\n" for name in sorted(all_names())))
