"""The program behaves under the runtime as it does alone, and what is out of reach is a warning."""

import json
import os
import shutil
import struct
from pathlib import Path

from harness import MS, NOBODY, measured_time, wait_for
from runtime_support import refuse_perf

EVERYTHING = ["-q", "--heap", "--sampler", "timer"]


def test_signals_stacks_and_descriptors_are_as_they_were(any_kymo):
    program = any_kymo.build("self_check.c")
    assert any_kymo.execute(program).stdout == "ok\n"
    assert any_kymo.record(program, flags=EVERYTHING).stdout == "ok\n"
    stacks = any_kymo.stacks()
    # On a crowded machine a thread that reads its clock can run between the timer's ticks.
    with measured_time():
        for name in ("after_cancel_spin", "on_tight_stack", "with_tiny_altstack"):
            assert stacks.total(name) > 20 * MS, stacks


def test_an_existing_preload_is_kept_and_is_all_that_the_program_sees(kymo):
    script = "echo $LD_PRELOAD; grep -c -m1 libjemalloc /proc/self/maps"
    done = kymo.record("sh", "-c", script, flags=EVERYTHING, env={"LD_PRELOAD": "libjemalloc.so.2"})
    assert done.stdout == "libjemalloc.so.2\n1\n"


def test_a_plugin_of_a_c_program_keeps_its_own_operator_new(kymo):
    kymo.build("new_forms.cc", "g++ -O2 -DPLUGIN -fPIC -shared new_forms.cc -o plugin.so")
    script = "import ctypes; print(ctypes.CDLL('./plugin.so').plugin_entry())"
    assert kymo.record("python3", "-c", script, flags=EVERYTHING).stdout == "1\n"


def test_dlopen_still_searches_its_callers_runpath(kymo):
    kymo.write("host.c", '#include <dlfcn.h>\nint main() { return !dlopen("libown.so", 2); }\n')
    kymo.shell(
        "mkdir own && cc -shared -xc /dev/null -o own/libown.so &&"
        "cc host.c -o host -Wl,--enable-new-dtags,-rpath,'$ORIGIN/own'"
    )
    assert kymo.record("./host", flags=EVERYTHING).returncode == 0


def test_the_program_runs_on_when_the_recorder_is_killed(kymo):
    recorder = kymo.start("record", *EVERYTHING, kymo.build("heap_habits.c"), "lasting")
    try:
        wait_for((kymo.folder / "started").exists)
        wait_for(lambda: (kymo.folder / "profile.kymo").stat().st_size > 20000)
    finally:
        recorder.kill()
        kymo.write("stop", "")
    assert recorder.communicate(timeout=60)[0] == "ok\n"
    assert not kymo.info()["complete"]
    # The file ends between any two events, so at most the block in hand looks like a leak.
    assert kymo.stacks("--metric", "leak_bytes").whole < 10000
    assert kymo.stacks("--metric", "temp_count").whole > 1000


SLOW_ALLOCATOR = """#include <signal.h>
#include <time.h>
#include <unistd.h>
void *__libc_malloc(size_t size);
void *malloc(size_t size) {
    if (size == 12345) {
        pid_t recorder = getppid();
        kill(recorder, SIGKILL);
        while (getppid() == recorder) {}
        for (clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 5;) {}
    }
    return __libc_malloc(size);
}
"""


def test_the_recorder_may_go_in_the_middle_of_an_allocation(kymo):
    kymo.write("slow.c", SLOW_ALLOCATOR)
    kymo.write("main.c", 'int main() { return __builtin_malloc(12345) && __builtin_puts("ok"); }')
    kymo.shell("cc -shared -fPIC slow.c -o slow.so && cc main.c ./slow.so -o main")
    assert kymo.record("./main", flags=EVERYTHING, status=-9).stdout == "ok\n"


def test_the_program_runs_on_when_the_file_cannot_grow(kymo):
    program = kymo.build("alloc_storm.c", "cc -O2 -pthread alloc_storm.c")
    done = kymo.shell(f"ulimit -f 200; $KYMO record {' '.join(EVERYTHING)} {program}", status=125)
    assert done.stdout == "ok\n" and "the program ran on" in done.stderr


def warning_of(kymo, *command, **options):
    done = kymo.record(*command, flags=EVERYTHING, **options)
    assert done.stderr == ""
    return " ".join(kymo.info()["warnings"])


def test_a_set_uid_program_is_a_warning(root_kymo, kymo):
    program = Path(shutil.copy("/bin/true", root_kymo.folder))
    program.chmod(0o4755)
    assert f"{program} is set-uid" in warning_of(kymo, "sh", "-c", program)


def test_another_user_is_a_warning(root_kymo):
    command = ["setpriv", f"--reuid={NOBODY}", "--inh-caps=-all", "sh", "-c", "/bin/true"]
    assert "another user" in warning_of(root_kymo, *command)


def test_another_architecture_is_a_warning(kymo):
    # A whole i386 program: exit(0). Where the kernel refuses it, the shell's status is dropped.
    header = struct.pack("<4s5B7x2H5I6H", b"\x7fELF", 1, 1, 1, 0, 0, 2, 3, 1, 0x10054, 52, 0, 0,
                         52, 32, 1, 0, 0, 0)  # fmt: skip
    segment = struct.pack("<8I", 1, 0, 0x10000, 0x10000, 93, 93, 5, 4096)
    kymo.write("old", header + segment + bytes.fromhex("b80100000031dbcd80")).chmod(0o755)
    assert "old is built for another architecture" in warning_of(
        kymo, "sh", "-c", "./old 2>/dev/null; true"
    )


def test_too_little_address_space_is_a_warning(kymo):
    assert "ulimit -v" in warning_of(kymo, "sh", "-c", "ulimit -v 20000; /bin/true")


def test_the_command_itself_is_left_alone_in_too_little_address_space(kymo):
    record = "$KYMO record -q --no-cpu --heap cat /proc/self/maps"
    maps = kymo.shell(f"ulimit -v 110000; {record}").stdout
    assert "libc.so" in maps and "SYSV" not in maps
    assert "cat ran with too little address space" in "".join(kymo.info()["warnings"])


def test_it_works_from_a_folder_whose_name_cannot_be_preloaded(kymo):
    home = kymo.folder / "my tools: 1"
    for part in ("bin", "lib"):
        shutil.copytree(Path(kymo.binary).parents[1] / part, home / part)
    kymo.binary = str(home / "bin" / "kymo")
    assert warning_of(kymo, "sh", "-c", f"{kymo.build('heap_habits.c')} forking") == ""
    assert kymo.stacks("--metric", "leak_bytes").own("leak_1000") == 1000
    os.remove(home / "lib" / "libkymo-runtime.so")
    assert "libkymo-runtime.so" in kymo.refuses("record", "--heap", "true", status=125)


def test_no_cpu_records_no_samples(kymo):
    kymo.record("true", flags=["--no-cpu", "--heap"])
    info = kymo.info()
    assert (info["sampler"], info["warnings"]) == ("none", [])
    assert "kymo_samples" not in info["tables"]


def test_no_children_leaves_their_heaps_out(kymo):
    kymo.record(kymo.build("heap_habits.c"), "spawning", flags=[*EVERYTHING, "--no-children"])
    assert kymo.stacks("--metric", "leak_count").own("leak_100") == 1


def test_doctor_calls_refused_perf_a_limit(kymo):
    refuse_perf(kymo)
    rows = json.loads(kymo.run("doctor", "--format", "json").stdout)["rows"]
    status = {row["check"]: row["status"] for row in rows}
    assert (status["perf sampler"], status["timer sampler"]) == ("limited", "ok")


def test_the_runtime_links_to_libc_alone(kymo):
    library = Path(kymo.binary).parents[1] / "lib" / "libkymo-runtime.so"
    lines = kymo.execute("readelf", "-d", library).stdout.splitlines()
    needed = {line.split("[")[1] for line in lines if "NEEDED" in line and "ld-linux" not in line}
    assert needed == {"libc.so.6]"}
