"""Lua and SQLite, from Debian's source packages, built in any number of ways.

Sources and builds are kept in build/bench/subjects, and a build by kymo is made again when kymo is.
"""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from bench.measure import BENCH_PROGRAMS, KYMO, ROOT, Command

KEPT = BENCH_PROGRAMS / "subjects"
INPUTS = ROOT / "bench" / "programs"


def shell(script: str, folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{script} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def fetch(package: str, folder: Path) -> None:
    """Unpacks a source package, through lists of apt's that are this folder's own."""
    query = "apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Label: Debian'"
    archive = min(shell(query, folder).splitlines(), key=len)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    apt = KEPT / "apt"
    (apt / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    (apt / "sources.list").write_text(f"deb-src [signed-by={keyring}] {archive} main\n")
    settings = {
        "Dir::Etc::SourceList": apt / "sources.list",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::State::Lists": apt / "lists",
        "Dir::Cache": apt,
    }
    get = shlex.join(["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())])
    shell(
        f"{get} update; {get} source --download-only {package};"
        "tar xf *.orig.tar.* --strip-components=1",
        folder,
    )


@dataclass
class Subject:
    name: str
    package: str
    preparation: str
    recipe: str  # builds ./program with $CC and $FLAGS, from the sources in $SOURCE
    suffix: str
    arguments: Callable[[Path], list[str]]

    def source(self) -> Path:
        folder = KEPT / self.package / "source"
        if not (folder / "prepared").exists():
            fetch(self.package, folder)
            shell(f"{self.preparation}; touch prepared", folder)
        return folder

    def build(self, variant: str, compiler: str, flags: str = "-O2 -g") -> Path:
        """Returns the program."""
        program = KEPT / self.package / variant / "program"
        oldest = KYMO.stat().st_mtime if str(KYMO) in compiler else 0
        if not program.exists() or program.stat().st_mtime < oldest:
            shutil.rmtree(program.parent, ignore_errors=True)
            values = {"SOURCE": str(self.source()), "CC": compiler, "FLAGS": flags}
            settings = "".join(f"{key}={shlex.quote(value)}\n" for key, value in values.items())
            shell(settings + self.recipe, program.parent)
        return program

    def command(self, program: Path, use: str) -> Command:
        """`use` is "training" or "timing"."""
        return [program, *self.arguments(INPUTS / f"{use}.{self.suffix}")]


LUA = Subject(
    "Lua",
    "lua5.4",
    "true",
    'cp "$SOURCE"/src/* .; make -j2 lua CC="$CC" CFLAGS="$FLAGS -DLUA_USE_POSIX"; mv lua program',
    "lua",
    lambda script: [str(script)],
)
SQLITE = Subject(
    "SQLite",
    "sqlite3",
    "./configure --disable-tcl; make sqlite3.c shell.c",
    '$CC $FLAGS "$SOURCE"/shell.c "$SOURCE"/sqlite3.c -lm -o program',
    "sql",
    lambda script: [":memory:", f".read '{script}'"],
)
