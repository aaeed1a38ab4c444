"""Java: stacks, threads, monitors and pauses, on the JDK that is installed."""

import re
import time

import pytest
from harness import MS, measured_time
from linked import sql

JAVA = ["java", "-Xmx128m"]
CLOCK_MONOTONIC_COARSE = 6
GAPS = {"[java]", "[java unwalked]", "[truncated]", "[unknown]", "[generated]"}


@pytest.fixture(scope="module")
def jdk(make_kymo):
    kymo = make_kymo()
    kymo.copy("Pauses.java", "Habits.java")
    kymo.shell("javac -J-Xmx256m -J-XX:TieredStopAtLevel=1 -d . Pauses.java Habits.java")
    return kymo


def record(kymo, *arguments, flags=()):
    done = kymo.record(*JAVA, *arguments, flags=["-q", *flags])
    assert (done.stdout, done.stderr) == ("ok\n", "")


@pytest.mark.parametrize("collector", ["G1", "Parallel", "Serial"])
def test_pauses_match_the_log(jdk, collector):
    record(jdk, f"-XX:+Use{collector}GC", "-Xlog:gc:file=gc.log", "Pauses", flags=["--gc"])
    log = (jdk.folder / "gc.log").read_text()
    logged = re.findall(r"Pause (\w+) .*?(\d+)M->(\d+)M\S+ ([\d.]+)ms", log)
    pauses = sql(jdk, "SELECT generation, before, after, cause FROM kymo_gc ORDER BY time")
    assert jdk.stacks("--metric", "gc_count").whole == len(logged) > 10
    total_ns = sum(float(line[3]) for line in logged) * MS
    with measured_time():
        assert jdk.stacks("--metric", "gc_pause").whole == pytest.approx(total_ns, rel=0.1)
    for (kind, logged_before, logged_after, _), pause in zip(logged, pauses):
        generation, before, after, cause = pause
        assert generation == {"Young": 0, "Full": 1}.get(kind, -1)
        assert generation < 0 or f"({cause})" in log
        assert before == -1 or before >> 20 == pytest.approx(int(logged_before), abs=3)
        assert after == -1 or after >> 20 == pytest.approx(int(logged_after), abs=3)
    assert sum(after > 0 for _, _, after, _ in pauses) > len(pauses) / 2
    cpu = jdk.stacks()
    with measured_time():
        assert cpu.total("Pauses.main", "Pauses.crunch") > 100 * MS
        assert cpu.total("Pauses.main", "Pauses.churn") > 10 * MS


def test_shenandoahs_concurrent_phases_are_no_pauses(jdk):
    record(jdk, "-XX:+UseShenandoahGC", "-Xlog:gc:file=gc.log", "Pauses", flags=["--gc"])
    logged = re.findall(r"\) Pause .*ms", (jdk.folder / "gc.log").read_text())
    assert logged and sql(jdk, "SELECT collector FROM kymo_gc") == [("Shenandoah",)] * len(logged)


@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_java_and_native_frames_make_one_stack_that_is_counted_once(jdk, sampler):
    record(jdk, "Habits", "inlined", "compress", flags=["--sampler", sampler])
    cpu = jdk.stacks()
    deflate = ("java.util.zip.Deflater.deflate", "deflate")
    with measured_time():
        assert cpu.total("JavaMain", "Habits.main", "Habits.compress", *deflate) > 50 * MS
    name = "a name far longer than the kernel's \U0001F600"
    worker = jdk.stacks("--thread", name)
    with measured_time():
        assert worker.percent("start_thread", "java.lang.Thread.run", "Habits.spin") > 80
        assert worker.percent("Habits.spin", "Habits.mix") > 30
    assert "Habits$$Lambda.run" in worker.names()
    lines = sql(jdk, "SELECT DISTINCT file, line FROM kymo_symbols WHERE function = 'Habits.mix'")
    assert lines == [("Habits.java", 16)]
    [(used_ns,)] = sql(jdk, "SELECT user + system FROM kymo_outcome")
    with measured_time():
        assert cpu.whole == pytest.approx(used_ns, rel=0.1)
    threads = {row[0] for row in sql(jdk, "SELECT name FROM kymo_threads")}
    assert {"main", "Reference Handler", name} <= threads
    assert not [text for text in jdk.info()["warnings"] if "[unsampled]" not in text]


def test_a_jvm_is_sampled_no_faster_than_the_tick_unless_asked(jdk):
    tick_hz = round(1 / time.clock_getres(CLOCK_MONOTONIC_COARSE))
    for flags, rate_hz in (([], min(tick_hz - 1, 999)), (["--rate", "1999"], 1999)):
        record(jdk, "Habits", flags=flags)
        assert jdk.info()["settings"]["rate_hz"] == str(rate_hz)


def test_interpreted_frames_have_their_lines(jdk):
    record(jdk, "-Xint", "Habits", "inlined")
    assert jdk.stacks("--where", 'has_line("Habits.java", 21) && has("Habits.mix")').whole > 10 * MS


def test_waits_monitors_and_io_have_java_stacks(jdk):
    record(jdk, "Habits", "contend", "receive", flags=["--all"])
    [monitor] = [row for row in jdk.rows("locks") if row["lock"] == "Habits$Ledger"]
    assert (monitor["kind"], monitor["count"]) == ("monitor", 1)
    assert monitor["waiter"].startswith("Habits.post (Habits.java:")
    with measured_time():
        assert 150 * MS < monitor["wait"] < 600 * MS
    assert jdk.stacks("--metric", "lock_wait").total("Habits.post") >= monitor["wait"]
    with measured_time():
        assert jdk.stacks("--metric", "io_time").total("Habits.main", "Habits.receive") > 100 * MS
    wait = jdk.stacks("--metric", "wait")
    with measured_time():
        assert wait.total("Habits.main", "Habits.contend", "Habits.nap") > 150 * MS
    assert wait.total("Habits.main", "Habits.receive", "java.net.Socket$SocketInputStream.read")


VIRTUAL = """public class Virtual {
    static void spin() { for (long t = System.nanoTime(); System.nanoTime() - t < 40e6;); }
    static void serve(int depth) {
        if (depth > 0) { serve(depth - 1); return; }
        for (int i = 0; i < 5; i++) { spin(); Thread.yield(); }
    }
    public static void main(String[] arguments) throws Exception {
        Thread.ofVirtual().start(() -> serve(30)).join();
        System.out.println("ok");
    }
}"""


def test_a_virtual_threads_stack_is_whole_or_says_that_it_is_not(jdk):
    if int(re.search(r"\d+", jdk.execute("javac", "--version").stdout)[0]) < 21:
        pytest.skip("virtual threads need JDK 21")
    jdk.execute("javac", jdk.write("Virtual.java", VIRTUAL))
    record(jdk, "Virtual")
    cpu = jdk.stacks()
    whole, cut = (
        cpu.total(root, "Virtual.spin") for root in ("java.lang.VirtualThread.run", "[truncated]")
    )
    assert whole and cut and whole + cut == cpu.total("Virtual.spin")


def test_stack_overflows_are_still_caught(jdk):
    record(jdk, "Habits", "overflow")
    assert jdk.stacks().total("[truncated]", "Habits.descend")


def test_a_jvm_that_a_script_starts_is_followed(jdk):
    done = jdk.record("sh", "-c", "java -Xmx128m Habits compress; true")
    assert done.stdout == "ok\n"
    assert jdk.stacks().total("Habits.main", "Habits.compress")


@pytest.mark.costly
def test_javac_has_whole_stacks_and_writes_the_same_classes(root_kymo):
    for i in range(200):
        root_kymo.write(
            f"C{i}.java",
            f"""import java.util.*;
            class C{i}<T extends Comparable<T>> {{
                C{(i + 1) % 200}<T> next;
                List<String> names(Map<T, List<T>> map) {{
                    return map.values().stream().flatMap(List::stream).sorted()
                        .map(item -> "{i}" + item + next).toList();
                }}
            }}""",
        )
    javac = "javac -J-Xmx256m *.java -d"
    root_kymo.shell(f"{javac} plain && $KYMO record -q {javac} seen && diff -r plain seen")
    stacks = root_kymo.stacks("--thread", "main", "--where", '!has("JNI_CreateJavaVM")')
    whole = stacks.weight(
        lambda frames: "com.sun.tools.javac.Main.main" in frames and not GAPS & set(frames)
    )
    with measured_time():
        assert whole > 0.9 * stacks.whole
    assert not stacks.weight(
        lambda frames: "com.sun.tools.javac.comp.Attr.attribTree" in frames
        and "com.sun.tools.javac.Main.main" not in frames
        and not GAPS & set(frames)
    )


OTHER_JVM = """
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
static int accept(void) { return 0; }
static void *jvmti_table[200], *jvmti = jvmti_table;
static int get_env(void *vm, void **out) { *out = &jvmti; return HAS_JVMTI ? 0 : -3; }
static void *vm_table[8] = {[6] = get_env}, *vm = vm_table;
int JLI_Launch(char **words)
{
    for (int i = 0; i < 200; i++)
        jvmti_table[i] = accept;
    int (*load)(void *) = dlsym(dlopen(strchr(words[1], ':') + 1, RTLD_NOW), "Agent_OnLoad");
    return load(&vm) || puts(words[2]) < 0;
}
"""


@pytest.mark.parametrize("has_jvmti, lack", [(0, "JVMTI"), (1, "AsyncGetCallTrace")])
def test_a_jvm_without_the_needed_calls_runs_with_a_warning(kymo, has_jvmti, lack):
    kymo.write("jli.c", OTHER_JVM)
    launcher = "int JLI_Launch(char **); int main(int n, char **v) { return JLI_Launch(v); }"
    kymo.write("java.c", launcher)
    kymo.shell(
        f"""cc -shared -fPIC -DHAS_JVMTI={has_jvmti} jli.c -o libjli.so &&
        cc java.c -L. -ljli -Wl,-rpath,'$ORIGIN' -o java"""
    )
    assert kymo.record("./java", "ok").stdout == "ok\n"
    [warning] = kymo.info()["warnings"]
    assert lack in warning and "HotSpot" in warning
