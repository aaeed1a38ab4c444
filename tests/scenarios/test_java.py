"""Java: stacks, threads, monitors and pauses, on the JDK that is first on the PATH."""

import platform
import re
import time

import pytest
from harness import MS, measured_time
from linked import sql
from ways import BOTH_WAYS, recorder

JAVA = ["java", "-Xmx128m"]
CLOCK_MONOTONIC_COARSE = 6
GAPS = {"[java]", "[java unwalked]", "[truncated]", "[unknown]", "[generated]"}


@pytest.fixture(scope="module")
def jdk(make_kymo):
    kymo = make_kymo()
    kymo.copy("Pauses.java", "Habits.java")
    kymo.shell("javac -J-Xmx256m -J-XX:TieredStopAtLevel=1 -d . Pauses.java Habits.java")
    kymo.version = int(
        re.search(r"javac (?:1\.)?(\d+)", kymo.shell("javac -version 2>&1").stdout)[1]
    )
    return kymo


def record(kymo, *arguments, flags=()):
    done = kymo.record(*JAVA, *arguments, flags=["-q", *flags])
    assert (done.stdout, done.stderr) == ("ok\n", "")


def pauses_of_unified_log(log):
    """Each is (generation, MiB before, MiB after, ms)."""
    lines = re.findall(r"Pause (\w+) .*?(\d+)M->(\d+)M\S+ ([\d.]+)ms", log)
    generations = {"Young": 0, "Full": 1}
    return [(generations.get(kind, -1), int(b), int(a), float(ms)) for kind, b, a, ms in lines]


def pauses_of_java_8(log):
    """Likewise, with None for a size that the log leaves out, and without G1's cleanups."""
    # G1's concurrent threads write their lines in the middle of a pause's.
    log = re.sub(r"\d+\.\d{3}: |\[GC concurrent-[^]]*\]\n", "", log)
    log = re.sub(r"\[GC cleanup.*", "", log)
    pauses = []
    for text, seconds in re.findall(r"\[((?:Full )?GC.*), ([\d.]+) secs\]", log):
        sizes = re.search(r"(\d+)([KM])->(\d+)([KM])", text)
        before, after = (
            sizes and int(sizes[at]) >> (10 if sizes[at + 1] == "K" else 0) for at in (1, 3)
        )
        generation = -1 if text == "GC remark" else int(text.startswith("Full"))
        pauses.append((generation, before, after, 1000 * float(seconds)))
    return pauses


def record_pauses(jdk, collector):
    """Returns the JVM's own log, and the pauses in it."""
    option = "-Xloggc:gc.log" if jdk.version == 8 else "-Xlog:gc:file=gc.log"
    record(jdk, f"-XX:+Use{collector}GC", option, "Pauses", flags=["--gc"])
    log = (jdk.folder / "gc.log").read_text()
    return log, (pauses_of_java_8 if jdk.version == 8 else pauses_of_unified_log)(log)


def recorded_pauses(jdk, collector):
    """Each is (generation, bytes before, bytes after, cause, collector), as in the log."""
    query = "SELECT generation, before, after, cause, collector FROM kymo_gc ORDER BY time"
    pauses = sql(jdk, query)
    assert jdk.stacks("--metric", "gc_count").whole == len(pauses)
    if jdk.version == 8 and collector == "Serial":
        # Its log has one line for a young collection that gives up, and the full one that follows.
        return [pause for pause in pauses if pause[2] != -1]
    return pauses


def need_collector(jdk, collector):
    if jdk.execute(*JAVA, f"-XX:+Use{collector}GC", "-version", status=None).returncode:
        pytest.skip(f"this JDK has no {collector} collector")


@pytest.mark.parametrize("collector", ["G1", "Parallel", "Serial"])
def test_pauses_match_the_log(jdk, collector):
    log, logged = record_pauses(jdk, collector)
    pauses = recorded_pauses(jdk, collector)
    assert len(pauses) == len(logged) > 10
    assert ("cleanup pauses" in "".join(jdk.info()["warnings"])) == ("[GC remark" in log)
    total_ns = sum(line[3] for line in logged) * MS
    with measured_time():
        assert jdk.stacks("--metric", "gc_pause").whole == pytest.approx(total_ns, rel=0.1)
    for (logged_generation, *logged_sizes, _), (generation, *sizes, cause, name) in zip(
        logged, pauses
    ):
        assert generation == logged_generation and name.startswith(collector)
        assert generation < 0 or f"({cause})" in log
        for size, logged_size in zip(sizes, logged_sizes):
            assert size == -1 or logged_size is None or abs((size >> 20) - logged_size) <= 3
    assert sum(after > 0 for _, _, after, *_ in pauses) > len(pauses) / 2
    cpu = jdk.stacks()
    with measured_time():
        assert cpu.total("Pauses.main", "Pauses.crunch") > 100 * MS
        assert cpu.total("Pauses.main", "Pauses.churn") > 10 * MS


def test_the_pauses_of_cms_match_the_log(jdk):
    if jdk.version != 8:
        pytest.skip("it reads the log that JDK 8 writes for CMS, which later ones deprecate")
    log, logged = record_pauses(jdk, "ConcMarkSweep")
    names = [pause[4] for pause in recorded_pauses(jdk, "ConcMarkSweep")]
    old_count = len(re.findall("Full|Initial Mark|Remark", log))
    assert names.count("CMS") == old_count > 0
    assert names.count("ParNew") >= len(logged) - old_count > 0


def test_shenandoahs_concurrent_phases_are_no_pauses(jdk):
    need_collector(jdk, "Shenandoah")
    record(jdk, "-XX:+UseShenandoahGC", "-Xlog:gc:file=gc.log", "Pauses", flags=["--gc"])
    logged = re.findall(r"\) Pause .*ms", (jdk.folder / "gc.log").read_text())
    assert logged and sql(jdk, "SELECT collector FROM kymo_gc") == [("Shenandoah",)] * len(logged)


@BOTH_WAYS
def test_java_and_native_frames_make_one_stack_that_is_counted_once(jdk, way):
    done = jdk.execute(*recorder(jdk, way), "-q", *JAVA, "Habits", "inlined", "compress")
    assert (done.stdout, done.stderr) == ("ok\n", "")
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
    stream = "SocketInputStream" if jdk.version < 13 else "Socket$SocketInputStream"
    assert wait.total("Habits.main", "Habits.receive", f"java.net.{stream}.read")


VIRTUAL = """public class Virtual {
    static long x = 1;
    static void spin() { for (int i = 0; i < 30_000_000; i++) x = (x ^ x >>> 29) * 31 + 1; }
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
    if jdk.version < 21:
        pytest.skip("virtual threads need JDK 21")
    jdk.execute("javac", jdk.write("Virtual.java", VIRTUAL))
    record(jdk, "Virtual")
    cpu = jdk.stacks()
    whole, cut = (
        cpu.total(root, "Virtual.spin") for root in ("java.lang.VirtualThread.run", "[truncated]")
    )
    assert whole and cut and whole + cut == cpu.total("Virtual.spin")


@BOTH_WAYS
def test_the_path_passes_the_launcher_and_its_idle_helpers_by(jdk, way):
    jdk.execute(*recorder(jdk, way), *JAVA, "Habits", "contend", "contend", "contend")
    path = jdk.stacks("--metric", "critical")
    waits = [row for row in jdk.rows("waits") if row["cause"] != "runnable"]
    assert "agentpath" not in str(sql(jdk, "SELECT command FROM kymo_processes"))
    with measured_time():
        assert path.total("Habits.contend") > 500 * MS, path
        assert all(row["idle"] for row in waits if "JLI_Launch" in row["where"])
        assert (waits[0]["function"], waits[0]["call"]) == ("Habits.nap", "java.lang.Thread.sleep")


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
                        .map(item -> "{i}" + item + next)
                        .collect(java.util.stream.Collectors.toList());
                }}
            }}""",
        )
    root_kymo.shell("mkdir plain seen")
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


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it generates x86-64 code")
@pytest.mark.parametrize(
    "features, cause",
    [
        ("", "lacks the JVMTI calls"),
        ("-DHAS_JVMTI", "has no AsyncGetCallTrace"),
        ("-DHAS_JVMTI -DHAS_WALKER", "does not say where its code is"),
    ],
)
def test_a_jvm_that_cannot_be_followed_runs_with_one_warning_of_the_cause(kymo, features, cause):
    kymo.build("other_jvm.c", f"cc -g -shared -fPIC {features} other_jvm.c -o libjli.so")
    launcher = "int JLI_Launch(char **); int main(int n, char **v) { return JLI_Launch(v); }"
    kymo.write("java.c", launcher)
    kymo.shell("cc java.c -L. -ljli -Wl,-rpath,'$ORIGIN' -o java")
    assert kymo.record("./java", "ok", flags=["--sampler", "timer"]).stdout == "ok\n"
    [warning] = [text for text in kymo.info()["warnings"] if "[unsampled]" not in text]
    assert cause in warning and "HotSpot" in warning
    assert kymo.stacks().own("[java]")
