"""Lists the names on which users' programs and scripts may depend.

Run it to write those of the current build to tests/recordings/interface.txt."""

import json
import re
import subprocess
from pathlib import Path

from harness import ROOT

KEPT = ROOT / "tests" / "recordings"
KEPT_NAMES = KEPT / "interface.txt"
RECORDING = KEPT / "format-1-tour.kymo"
MERGED = KEPT / "format-1-all.kymo"  # that, and one with an archive, warnings and a loss
BUILD = ROOT / "build"
VIEW_OPTIONS = {"butterfly": ["--function", "parse"], "groups": ["--by", "thread"]}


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


def fields():
    commands = {
        f"report.{view}": ["report", RECORDING, "--view", view, *VIEW_OPTIONS.get(view, [])]
        for view in listed(kymo("report", "--help"), "Views")
    }
    commands |= {verb: [verb, MERGED] for verb in ("info", "schema")}
    commands |= {"diff": ["diff", RECORDING, KEPT / "format-1-cpu.kymo"], "doctor": ["doctor"]}
    for name, command in commands.items():
        document = json.loads(kymo(*command, "--format", "json"))
        rows = document["images" if name == "info" else "rows"]
        yield from (f"field {name} {key}" for key in document)
        yield from (f"field {name} [].{key}" for key in rows[0])
        if name == "schema":
            built_in = [row for row in rows if row["table"].startswith("kymo_")]
            yield from (
                f"column {row['table']} {row['column']} {row['type']}"
                for row in built_in
                if row["kind"] == "column"
            )
            yield from (
                f"state {row['table']} {row['column']} {row['name']}"
                for row in built_in
                if row["kind"] == "state"
            )


def library():
    for line in output("nm", "-D", "--defined-only", BUILD / "lib" / "libkymo.so").splitlines():
        yield f"symbol {line.split()[-1]}"
    for header in ("kymo.h", "kymo/pipeline.h"):
        text = Path(ROOT, "include", header).read_text()
        names = re.findall(
            r"\b(?:kymo_(?!abi|kind_|zone_,)|KYMO_(?!H\b|\w+_H\b)|Kymo)\w*[^\W_]\b", text
        )
        yield from (f"header {name}" for name in names)


def all_names():
    return {*command_line(), *fields(), *library()}


if __name__ == "__main__":
    KEPT_NAMES.write_text("".join(f"{name}\n" for name in sorted(all_names())))
