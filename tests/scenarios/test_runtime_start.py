"""The runtime leaves the program's heap, loader and symbols as it found them."""

import platform
import re
from pathlib import Path

import pytest
from runtime_support import WAYS, same_as_alone

MALLOC_CHECKS = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_PERTURB_": "165"}
REGION = 'void region(void) {\n#pragma omp parallel num_threads(2)\n{ __asm__(""); } }\n'
BOTH_SHELLS = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) { return system(words[1]) || pclose(popen(words[1], "w")); }
"""
LEAKY = """#include <stdlib.h>
void *volatile kept;
int main() { kept = malloc(4242); for (int i = 0; i < 9; i++) free(kept = calloc(i, 9)); }
"""
GO_ALONE = """package main
import ("fmt"; "os")
func main() { sum := 0; for i := 0; i < 300000000; i++ { sum += i }; fmt.Println(os.Environ()) }
"""
OWN_THREAD_REGISTER = """#define CALL(n, a, b) \\
    ({ long r = n; asm volatile("syscall" : "+a"(r) : "D"(a), "S"(b) : "rcx", "r11"); })
int main() { CALL(158, 0x1002, 0); for (volatile int i = 0; i < 99999999; i++); CALL(231, 7, 0); }
"""


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("env", [{}, MALLOC_CHECKS], ids=["plain", "checked"])
def test_nothing_is_written_to_a_freed_block(kymo, way, env):
    assert same_as_alone(kymo, way, kymo.build("reused_blocks.c"), env=env).stdout == "ok\n"


@pytest.mark.parametrize("way", WAYS)
def test_the_heap_and_dlerror_are_untouched(kymo, way):
    kymo.write("region.c", REGION)
    kymo.shell("cc -fopenmp -fPIC -shared region.c -o region.so")
    done = same_as_alone(kymo, way, kymo.build("loader_state.c"), "./region.so")
    assert "early/library" in done.stdout and "late/library" in done.stdout


def test_a_program_finds_no_library_that_it_has_not_loaded(kymo):
    names = ["GC_init", "GOMP_parallel", "omp_set_lock", "_Znwm", "malloc"]
    script = f"import ctypes; print([hasattr(ctypes.CDLL(None), name) for name in {names}])"
    done = same_as_alone(kymo, "timer", "python3", "-c", script)
    assert done.stdout == "[False, False, False, False, True]\n"


@pytest.mark.parametrize("way", WAYS)
def test_shells_run_as_the_c_library_runs_them(kymo, way):
    done = same_as_alone(kymo, way, kymo.build("shell_calls.c"), env={"LD_PRELOAD": "libm.so.6"})
    assert done.returncode == 0 and "pclose(writer): 768" in done.stdout


def test_the_shells_of_system_and_popen_are_recorded(kymo):
    program = f"{kymo.build('heap_habits.c')} forking"
    kymo.write("both.c", BOTH_SHELLS)
    kymo.shell("cc both.c -o both")
    kymo.record("./both", program, flags=WAYS["all"])
    assert kymo.stacks("--metric", "leak_bytes").own("leak_1000") == 2000


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "build, preload",
    [
        ("gcc -fsanitize=address", None),
        ("gcc -fsanitize=address own_options.c", None),
        ("gcc -fsanitize=leak", None),
        ("gcc -fsanitize=thread", None),
        ("gcc -fsanitize=undefined", None),
        ("gcc", "libasan.so"),
        ("clang -fsanitize=address", None),
        ("clang -fsanitize=thread", None),
        ("clang -fsanitize=memory", None),
    ],
)
def test_a_sanitized_program_runs_and_is_sampled(kymo, way, build, preload):
    kymo.write(
        "own_options.c", 'const char *__asan_default_options(void) { return "color=never"; }'
    )
    program = kymo.build("sanitized.c", f"{build} -O2 -g -w -pthread sanitized.c")
    path = preload and kymo.execute("gcc", f"-print-file-name={preload}").stdout.strip()
    command = ["env", f"LD_PRELOAD={path}", program] if preload else [program]
    # Sanitizers reserve terabytes, and the older ones fail where addresses are very random.
    command = ["prlimit", "--data=unlimited", "setarch", "-R", *command]
    assert same_as_alone(kymo, way, *command).stdout == "ok\n"
    stacks = kymo.stacks()
    assert stacks.total("spin_main") > 0 and stacks.total("spin_worker") > 0
    if way == "all":
        is_seen = kymo.stacks("--metric", "alloc_bytes").total("allocate_here") == 100000
        assert is_seen != ("own malloc" in "".join(kymo.info()["warnings"]))


def test_a_sanitizer_still_finds_a_leak(kymo):
    kymo.write("leaky.c", LEAKY)
    kymo.shell("cc -g -fsanitize=leak leaky.c -o leaky")
    unlimited = f"prlimit --data=unlimited $KYMO record {' '.join(WAYS['all'])} ./leaky"
    assert "4242 byte(s) leaked in 1 allocation" in kymo.shell(unlimited, status=23).stderr
    # On a busy machine, the checker often stops the thread just after a tick.
    runs = f"for i in $(seq 10); do {unlimited}; echo $?; done"
    assert set(kymo.shell(f"({runs}) & ({runs}) & ({runs}); wait").stdout.split()) == {"23"}


def copy_glibc_as_older(kymo):
    """Copies the loader and libc, with the version that the runtime needs given another name."""
    (kymo.folder / "old").mkdir(mode=0o755)
    for path in re.findall(r"/\S+", kymo.execute("ldd", "/bin/true").stdout):
        content = Path(path).read_bytes().replace(b"GLIBC_2.35\0", b"GLIBC_2.3x\0")
        copy = kymo.write(f"old/{Path(path).name}", content)
        copy.chmod(0o755)
    return next((kymo.folder / "old").glob("ld-*"))


@pytest.mark.parametrize("start", ["{program}", "sh -c {program}", "{loader} {program}"])
def test_a_program_with_an_older_glibc_is_left_alone(kymo, start):
    loader = copy_glibc_as_older(kymo)
    flags = f"-Wl,--dynamic-linker={loader},-rpath,{loader.parent}"
    program = kymo.build("reused_blocks.c", f"cc {flags} reused_blocks.c")
    command = start.format(program=program, loader=loader).split()
    assert same_as_alone(kymo, "timer", *command).stdout == "ok\n"
    assert "older than 2.35" in "".join(kymo.info()["warnings"])


def test_the_runtime_needs_no_newer_glibc_than_it_checks_for(kymo):
    library = Path(kymo.binary).parents[1] / "lib" / "libkymo-runtime.so"
    needs = kymo.execute("readelf", "-V", library).stdout.split("Version needs")[1]
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) == 35


@pytest.mark.parametrize("mode, cause", [("pie", "not use the C library"), ("exe", "static")])
def test_go_without_libc_is_left_alone(kymo, mode, cause):
    kymo.write("alone.go", GO_ALONE)
    kymo.shell(f"CGO_ENABLED=0 go build -buildmode={mode} alone.go")
    assert "HOME=" in same_as_alone(kymo, "timer", "./alone").stdout
    assert cause in "".join(kymo.info()["warnings"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets the FS register")
def test_a_thread_register_of_the_programs_own_is_not_read(kymo):
    kymo.write("own.c", OWN_THREAD_REGISTER)
    kymo.shell("cc -O2 -fno-stack-protector own.c -o own")
    assert same_as_alone(kymo, "timer", "./own").returncode == 7


def test_an_inner_kymo_is_a_warning_of_the_outer_one(kymo):
    inner = [kymo.binary, "record", "-q", "-o", "inner.kymo", "--heap", "--"]
    kymo.record(*inner, kymo.build("heap_habits.c"), "forking", flags=["--heap"])
    assert kymo.stacks("inner.kymo", "--metric", "leak_bytes").own("leak_1000") == 1000
    assert "heap_habits was recorded by another kymo" in "".join(kymo.info()["warnings"])
