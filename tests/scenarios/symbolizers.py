"""Compares the names in a recording with those that other tools give the same addresses."""

import json
import os
import shutil

import pytest


def sampled_chains(kymo, program):
    """Maps each address that has a line to its (function, file, line), innermost first."""
    query = f"""
        SELECT DISTINCT offset, depth, function, file, line FROM kymo_symbols s
        JOIN kymo_frames f ON f.id = s.frame JOIN kymo_images i ON i.id = f.image
        WHERE i.path LIKE '%/{os.path.basename(program)}' ORDER BY offset, depth DESC"""
    chains = {}
    for row in json.loads(kymo.run("sql", query, "--format=json").stdout)["rows"]:
        chains.setdefault(row["offset"], []).append((row["function"], row["file"], row["line"]))
    return chains


def by_llvm(kymo, program, addresses):
    if not shutil.which("llvm-symbolizer"):
        pytest.skip("needs llvm-symbolizer")
    done = kymo.shell(
        "ulimit -v 8000000; /usr/bin/llvm-symbolizer --output-style=JSON --functions=short "
        f"--obj {program}",
        input="".join(f"{address:#x}\n" for address in addresses),
    )
    return [
        [
            (place["FunctionName"], place["FileName"], place["Line"])
            for place in json.loads(line)["Symbol"]
        ]
        for line in done.stdout.splitlines()
    ]


def disagreements(chains, theirs):
    """LLVM's names have no scopes, and spell template arguments in their own way."""

    def agrees(own, other):
        same_file = os.path.basename(own[1]) == os.path.basename(other[1])
        stem = other[0].split("<")[0].split("[")[0].removeprefix("operator ")
        is_named = stem in own[0] or other[0].startswith(("operator ", "_"))
        return is_named and own[2] == other[2] and (same_file or not own[2])

    return [
        (hex(address), own, other)
        for (address, own), other in zip(chains.items(), theirs, strict=True)
        if len(own) != len(other) or not all(map(agrees, own, other))
    ]
