"""Runs the standard library's own tools over its sources: python3 source_tools.py FILES [MODE].

It prints the seconds that it took.
With MODE `keep` it keeps what it makes and exits at once, and with `trace` it also prints the lines
that hold the most memory, by tracemalloc.
"""
import ast
import difflib
import os
import pprint
import sys
import textwrap
import time
import tracemalloc
from pathlib import Path


def rework(path: Path) -> object:
    source = path.read_text()
    tree = ast.parse(source)
    text = ast.unparse(tree)
    changes = list(difflib.unified_diff(source.splitlines(), text.splitlines()))
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return tree, changes, pprint.pformat(names), textwrap.fill(ast.dump(tree)[:20000])


def main(count: int, mode: str) -> None:
    if mode == "trace":
        tracemalloc.start()
    kept, start = [], time.perf_counter()
    for path in sorted(Path(ast.__file__).parent.glob("[a-z]*.py"))[:count]:
        kept.append(rework(path))
        if not mode:
            kept.clear()
    if mode == "trace":
        for each in tracemalloc.take_snapshot().statistics("lineno")[:5]:
            print(each.traceback[0].filename, each.traceback[0].lineno, each.size, flush=True)
    if mode:
        os._exit(0)
    print(time.perf_counter() - start)


main(int(sys.argv[1]), "".join(sys.argv[2:]))
