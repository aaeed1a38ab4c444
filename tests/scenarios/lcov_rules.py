"""Reads a tracefile, and lists what lcov 2 would call inconsistent in it."""

import re
from collections import defaultdict


class Record:
    """One source file: counts by line, and functions by name."""

    def __init__(self, text):
        self.path = re.search(r"^SF:(.+)", text, re.M)[1]
        self.lines = {int(n): int(count) for n, count in re.findall(r"\nDA:(\d+),(\d+)", text)}
        found = re.findall(r"\nFN:(\d+),(?:(\d+),)?(.+)", text)
        self.places = {name: (int(first), int(last or 0)) for first, last, name in found}
        self.entries = dict.fromkeys(self.places, 0)
        self.entries |= {name: int(n) for n, name in re.findall(r"\nFNDA:(\d+),(.+)", text)}
        self.branches = defaultdict(list)
        for line, count in re.findall(r"\nBRDA:(\d+),\d+,\d+,(.+)", text):
            self.branches[int(line)].append(0 if count == "-" else int(count))

    def function_faults(self, names):
        """Functions that begin on one line are one. It reaches to the next that is no lambda."""
        groups = defaultdict(list)
        for name, (first, _) in self.places.items():
            groups[first].append(name)
        lambdas = {n for n, group in groups.items() if all("{lambda(" in names[f] for f in group)}
        for first, group in groups.items():
            last, *other_lasts = {self.places[name][1] for name in group}
            if first not in self.lines or other_lasts:
                yield f"{group}: no first line, or several last ones"
            if first in lambdas and not last:
                continue
            later = [line - 1 for line in groups if line > first and line not in lambdas]
            last = last or min(later, default=max(self.lines))
            has_run = any(count for line, count in self.lines.items() if first <= line <= last)
            if has_run != any(self.entries[name] for name in group):
                yield f"{group}: its entries disagree with lines {first} to {last}"

    def faults(self, demangle):
        """genhtml demangles the names only if it is asked to."""
        return [
            *self.function_faults({name: name for name in self.places}),
            *self.function_faults(dict(zip(self.places, demangle(self.places), strict=True))),
            *(f"{name}: has no line" for name in self.entries.keys() - self.places.keys()),
            *(
                f"line {line} disagrees with its branches"
                for line, counts in self.branches.items()
                if line not in self.lines or bool(self.lines[line]) != any(counts)
            ),
        ]


def export_checked(kymo):
    """Exports coverage.info, checks it, and returns its records and kymo's warnings."""

    def demangle(names):
        return kymo.execute("c++filt", input="\n".join(names)).stdout.splitlines()

    done = kymo.run("export", "--to", "lcov", "-o", "coverage.info")
    texts = (kymo.folder / "coverage.info").read_text().split("end_of_record\n")[:-1]
    records = [Record(text) for text in texts]
    for record in records:
        with open(record.path, "rb") as source:
            assert 0 < min(record.lines) and max(record.lines) <= len(source.readlines())
        assert not record.faults(demangle), record.path
    return records, done.stderr
