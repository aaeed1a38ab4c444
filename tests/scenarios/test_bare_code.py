"""Code that has no unwind tables, that has moved, or that comes in thousands of files."""

import pytest
from harness import MS, measured_time
from ways import BOTH_WAYS, needs_stops, recorder

pytestmark = needs_stops
# Debian's package that links <asm/...> for -m32 conflicts with its cross compilers.
GCC_32 = "gcc -m32 -idirafter /usr/include/x86_64-linux-gnu"


def assert_has_callers(stacks):
    for name in ("sorts", "formats"):
        assert stacks.is_always("_start", "main", name), stacks
        with measured_time():
            assert stacks.total(name) == pytest.approx(250 * MS, rel=0.2), stacks
    with measured_time():
        assert stacks.percent("[truncated]") < 3, stacks


def test_a_buffer_that_is_never_touched_does_not_cut_stacks(kymo, perf_allowed):
    kymo.copy("case.h")
    kymo.write(
        "hole.c",
        """#include "case.h"
        NOINLINE void roomy(void) {
            volatile char buffer[24000];
            for (int i = 0; i < 9999; i++) buffer[i % 64] = 0;
        }
        NOINLINE void first(void) { roomy(); NO_TAIL_CALL(); }
        NOINLINE void second(void) { roomy(); roomy(); NO_TAIL_CALL(); }
        int main(void) {
            for (long end = cpu_us() + 500000; cpu_us() < end;) first(), second();
        }""",
    )
    kymo.shell("cc -O2 -fno-stack-clash-protection hole.c -o hole")
    kymo.record("./hole", flags=["--sampler", "perf"])
    stacks = kymo.stacks()
    assert stacks.total("main", "second", "roomy") > 0
    with measured_time():
        assert stacks.percent("[truncated]") < 10, stacks


@BOTH_WAYS
@pytest.mark.parametrize("flags", ["", "-static"])
def test_time_in_musl_has_its_callers(kymo, way, flags):
    program = kymo.build("libc_callers.c", f"musl-gcc -O2 -g {flags} libc_callers.c")
    kymo.execute(*recorder(kymo, way), program)
    assert_has_callers(kymo.stacks())


def test_musls_threads_and_handlers_have_their_roots(kymo):
    kymo.copy("case.h")
    kymo.write(
        "roots.c",
        """#include "case.h"
        #include <pthread.h>
        #include <signal.h>
        NOINLINE void handler(int n) { BURN_MS(100); }
        NOINLINE void *run(void *none) { raise(SIGUSR1); NO_TAIL_CALL(); return none; }
        int main(void) {
            pthread_t t; signal(SIGUSR1, handler);
            pthread_create(&t, 0, run, 0); pthread_join(t, 0);
        }""",
    )
    kymo.shell("musl-gcc -O2 roots.c -o roots")
    kymo.record("./roots")
    stacks = kymo.stacks()
    assert stacks.is_always("run", "raise", "handler") and not stacks.total(
        "[truncated]", "handler"
    ), stacks


@pytest.mark.parametrize(
    "flags", ["", "-fno-omit-frame-pointer -fno-asynchronous-unwind-tables -g0"]
)
def test_a_32_bit_program_has_its_callers(kymo, perf_allowed, flags):
    program = kymo.build("libc_callers.c", f"{GCC_32} -O2 -g {flags} libc_callers.c")
    try:
        kymo.execute(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    kymo.record(program)
    assert_has_callers(kymo.stacks())


def test_the_thunk_of_32_bit_code_has_its_callers(kymo, perf_allowed):
    source = """__attribute__((noipa))
        void bump(void) { asm("call __x86.get_pc_thunk.bx" ::: "ebx"); }
        int main(void) { for (int i = 0; i < 60000000; i++) bump(); }"""
    kymo.write("thunk.c", source)
    kymo.shell(f"{GCC_32} -O2 -fPIE -pie thunk.c")
    try:
        kymo.execute("./a.out")
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    kymo.record("./a.out")
    assert kymo.stacks().is_always("main", "bump", "__x86.get_pc_thunk.bx")


@BOTH_WAYS
def test_trampolines_keep_their_callers(kymo, way):
    kymo.execute(*recorder(kymo, way), kymo.build("trampolines.c"))
    stacks = kymo.stacks()
    assert stacks.is_always("_start", "main", "py::outer", "outer", "py::inner", "inner"), stacks


@BOTH_WAYS
@pytest.mark.parametrize("flags", ["", "-static", "-fuse-ld=lld"])
def test_code_that_has_moved_keeps_its_names(kymo, way, flags):
    program = kymo.build("moved_text.c", f"gcc -O2 -g {flags} moved_text.c")
    kymo.execute(*recorder(kymo, way), program, 150)
    stacks = kymo.stacks()
    assert (
        stacks.is_always("_start", "main", "moved_spin") and "[generated]" not in stacks.names()
    ), stacks


def test_code_that_had_moved_before_kymo_attached_keeps_its_names(kymo):
    program = kymo.build("moved_text.c")
    script = f"""
        exec 3< <({program} 20000); program=$!; read -u 3
        $KYMO record -p $program --duration 300ms; status=$?; kill $program; exit $status"""
    kymo.shell(script)
    assert kymo.stacks().is_always("_start", "main", "moved_spin")


def build_libraries(kymo, count):
    kymo.build(
        "many_libraries.c",
        "gcc -O2 -g many_libraries.c -o many_libraries && "
        "gcc -O2 -g -shared -fPIC many_libraries.c -o many.so",
    )
    (kymo.folder / "many").mkdir()
    content = (kymo.folder / "many.so").read_bytes()
    return [kymo.write(f"many/{number + 1}.so", content) for number in range(count)]


@BOTH_WAYS
def test_thousands_of_libraries_need_few_descriptors(kymo, way):
    build_libraries(kymo, 2500)
    kymo.shell(f"ulimit -n 1024; {' '.join(recorder(kymo, way))} --heap ./many_libraries 2500")
    assert kymo.stacks("--metric", "leak_bytes").total("main", "each_leaks") == 250000
    assert kymo.stacks().is_always("main", "last_spin")
    assert [row["image"] for row in kymo.rows("functions") if row["function"] == "last_spin"] == [
        "2500.so"
    ]
    assert not [text for text in kymo.info()["warnings"] if "many/" in text]


def test_warnings_of_one_kind_are_grouped(kymo):
    for path in build_libraries(kymo, 20):
        content = bytearray(path.read_bytes())
        content[40:48] = (1 << 40).to_bytes(8, "little")
        path.write_bytes(content)
    kymo.record("./many_libraries", 20, flags=["--heap"])
    warnings = kymo.info()["warnings"]
    assert len(warnings) == 4 and any(
        "20 files in all have damaged ELF" in text for text in warnings
    )
