"""Builds and runs programs that are linked with libkymo."""

import json
import types
from pathlib import Path

from harness import ROOT


def build_linked(kymo, source, output=None, flags="", compiler="cc", static=False, status=0):
    """Builds against the tests' copy of the build, which every user can reach."""
    for header in (ROOT / "include").rglob("*.h"):
        name = header.relative_to(ROOT / "include")
        (kymo.folder / name.parent).mkdir(exist_ok=True, mode=0o755)
        kymo.write(name, header.read_bytes())
    kymo.copy("own_events.h")
    if not (kymo.folder / source).exists():
        kymo.copy(source)
    folder = Path(kymo.binary).parents[1] / "lib"
    library = f"{folder}/libkymo.a" if static else f"-L{folder} -Wl,-rpath,{folder} -lkymo"
    output = output or Path(source).stem
    command = f"{compiler} -O2 -g -pthread -I. {flags} {source} -o {output} {library}"
    return kymo.shell(command, status=status)


def run_linked(kymo, way, *command, env=None, **options):
    """Leaves profile.kymo, by KYMO_OUTPUT or by `kymo record` with the flags in `way`."""
    if way == "output":
        return kymo.execute(*command, env={"KYMO_OUTPUT": "profile.kymo"} | (env or {}), **options)
    return kymo.record(*command, flags=["-q", *way.split()[1:]], env=env, **options)


def sql(kymo, query, path="profile.kymo"):
    rows = json.loads(kymo.run("sql", path, query, "--format", "json").stdout)["rows"]
    return [tuple(row.values()) for row in rows]


def python_module(kymo):
    module = types.ModuleType("tables")
    exec(kymo.run("schema", "--python").stdout, vars(module))
    return module
