"""Imports agree with the tools that wrote the files, and bad files are refused or read in part."""

import gzip
import random
import re
import shutil
import struct
from collections import Counter

import pytest
from foreign_writers import (
    CPU_CLOCK,
    CYCLES,
    KERNEL,
    KERNEL_MARK,
    ROUND,
    USER_MARK,
    PerfData,
    compressed,
    message,
    padded,
    profile,
    record,
    words,
)
from harness import MS, measured_time
from linked import sql
from readers import functions_by_pprof, functions_of, pprof
from sanitizers import cap_data

# Recent kernels refuse an ordinary user any call chain that could hold the kernel's frames.
OWN_CHAINS = "--user-callchains"
DWARF = [OWN_CHAINS, "-e", "cpu-clock:u", "-F", "1999", "--call-graph", "dwarf"]


def perf_record(kymo, *arguments, to="perf.data", **options):
    done = kymo.execute("perf", "record", "-q", "-o", to, *arguments, status=None, **options)
    if done.returncode and re.search("paranoid|not supported|not permitted", done.stderr):
        pytest.skip(f"perf cannot record here: {done.stderr[:80]!r}")
    assert done.returncode == 0, done.stderr


def assert_agrees_with_perf(kymo):
    shown = ["--stdio", "--no-children", "--no-inline", "-g", "none", "--sort", "sym"]
    text = kymo.execute("perf", "report", *shown).stdout
    theirs = Counter()
    for share, name in re.findall(r"^ +([\d.]+)% +\[[.k]\] (\S+)", text, re.M):
        theirs[re.sub(r"(?!@plt)[.@].*", "", name)] += float(share)
    stacks = kymo.stacks("--no-inline")
    assert stacks.whole == int(re.search(r"Event count \(approx.\): (\d+)", text)[1])
    # perf knows a function of libc by another of its names.
    top = [name for name, _ in theirs.most_common() if not name.startswith(("0x", "_"))][:8]
    for name in top:
        if name in stacks.names() or theirs[name] > 5:
            assert stacks.self_percent(name) == pytest.approx(theirs[name], abs=1), name
    assert len(stacks.names() & set(top)) >= 3
    return stacks


@pytest.fixture(scope="module")
def split(make_kymo, perf_allowed):
    """A user whose perf.data is of cpu_split, with copies of the stack."""
    kymo = make_kymo()
    perf_record(kymo, *DWARF, kymo.build("cpu_split.c"), 150)
    return kymo


def test_copies_of_the_stack_are_unwound(split):
    split.run("import", "perf.data")
    stacks = assert_agrees_with_perf(split)
    assert stacks.is_always("_start", "main", "descend", "round_of_work", "burn_60")
    assert split.stacks().total("burn_30", "mix") > 0
    assert split.info()["complete"] and split.info()["warnings"] == []
    assert sql(split, "SELECT name FROM kymo_processes ORDER BY id")[-1] == ("cpu_split",)


def test_a_compressed_file_of_a_stripped_program(any_kymo, perf_allowed):
    any_kymo.copy("orders.sql")
    script = (any_kymo.folder / "orders.sql").read_text().replace("900000", "120000")
    perf_record(any_kymo, "-z", *DWARF, "sqlite3", ":memory:", input=script)
    any_kymo.run("import", "perf.data")
    assert assert_agrees_with_perf(any_kymo).percent("sqlite3_step") > 90


def test_call_chains_of_several_events_through_a_pipe(kymo, perf_allowed):
    kymo.build("cpu_split.c", "gcc -O0 -g cpu_split.c")
    events = "-e cpu-clock:u -e page-faults/period=1/u"
    kymo.shell(
        f"perf record -q -g {OWN_CHAINS} {events} -o - ./cpu_split 25 | tee piped | $KYMO import -"
    )
    with measured_time():
        assert kymo.stacks().percent("main", "descend", "round_of_work", "burn_60") > 35
    text = kymo.shell("perf report -i - --stdio -g none < piped").stdout
    totals = [int(count) for count in re.findall(r"Event count \(approx.\): (\d+)", text)]
    assert [kymo.stacks("--metric", m).whole for m in ("cpu", "page-faults")] == totals


def test_a_group_whose_leader_samples(split):
    perf_record(split, "-e", "{cpu-clock,page-faults}:uS", "./cpu_split", 20, to="group.data")
    split.run("import", "group.data", "-o", "group.kymo")
    text = split.execute("perf", "script", "-i", "group.data", "-F", "event,period").stdout
    totals = Counter()
    for period, event in re.findall(r"(\d+) +([a-z-]+)", text):
        totals[event.replace("cpu-clock", "cpu")] += int(period)
    assert {m: split.stacks("group.kymo", "--metric", m).whole for m in totals} == totals != {}


def test_a_binary_that_is_gone_is_sought_and_then_shown_by_address(kymo, perf_allowed):
    program = kymo.build("cpu_split.c")
    perf_record(kymo, *DWARF, program, 20)
    elsewhere = kymo.folder / "root" / kymo.folder.relative_to("/")
    elsewhere.mkdir(parents=True)
    (kymo.folder / program).rename(elsewhere / program)
    kymo.build("cpu_split.c", "gcc -O1 cpu_split.c")

    def imported(*options):
        done = kymo.run("import", "perf.data", *options)
        return kymo.stacks().names(), " ".join(done.stderr.split())

    assert "burn_60" in imported()[0], "perf's cache has it"
    shutil.rmtree(kymo.folder / ".debug")
    assert "burn_60" in imported("--root", "root")[0]
    names, warning = imported()
    assert "burn_60" not in names and any(name.startswith("cpu_split+0x") for name in names)
    assert "cpu_split could not be read (it was replaced)" in warning


def test_a_file_that_was_cut_or_never_finished_gives_what_it_has(split):
    whole = (split.folder / "perf.data").read_bytes()
    start, size = struct.unpack_from("<QQ", whole, 40)
    unfinished = whole[:48] + bytes(8) + whole[56 : start + size]
    totals = []
    for data in (whole[: len(whole) // 2], unfinished, whole):
        done = split.run("import", split.write("cut.data", data), "-o", "cut.kymo")
        assert ("cut short" in " ".join(done.stderr.split())) == (data is not whole)
        totals.append(split.stacks("cut.kymo").total("burn_60"))
    assert 0 < totals[0] < totals[1] == totals[2]
    assert "cut short" in split.refuses("import", split.write("cut.data", whole[:90]), status=1)


def made_perf_data(packing=None):
    """The mapping of b, and the exec, come a round later than samples that follow them in time."""
    perf = PerfData(CYCLES, CPU_CLOCK)
    user = [USER_MARK, 0x10010, 0x10021]
    rounds = [
        perf.name(10, 7, "app") + perf.map(11, 7, 0x10000, "/nowhere/a"),
        perf.sample(20, 7, user, 5) + perf.sample(40, 7, user, 300) + perf.fork(21, 8, 7),
        perf.map(30, 7, 0x10000, "/nowhere/b", 0x1000) + perf.sample(31, 8, user, 20, event=2),
        perf.sample(50, 8, [KERNEL_MARK, 2**63 + 0x110, *user], 7000, flags=KERNEL)
        + perf.other(2, words(1, 9), 51),
    ]
    rounds[0] += perf.map(0, 0, 2**63, "[kernel.kallsyms]_text", 2**63, KERNEL)
    rounds = [compressed(each, 30, packing) if packing else each for each in rounds]
    kernel = record(0, bytes(4) + b"\xab" * 20 + bytes(4) + padded("[kernel.kallsyms]"))
    features = {2: kernel, 3: struct.pack("<I", 8) + padded("far")}
    return perf.file(ROUND.join(rounds), features)


@pytest.mark.parametrize("packing", [None, 81, 83])
def test_records_are_put_in_order_and_every_field_is_stepped_over(kymo, packing):
    kymo.run("import", kymo.write("made.data", made_perf_data(packing)))
    assert sorted(kymo.stacks("--metric", "cycles").stacks) == [
        (["a+0x20", "a+0x10"], 5),
        (["a+0x20", "a+0x10", "[kernel]"], 7000),
        (["b+0x1020", "b+0x1010"], 300),
    ]
    assert sql(kymo, "SELECT time, cpu, weight FROM kymo_samples") == [(21, 3, 20)]
    assert kymo.info()["lost"] == 9 and kymo.info()["host"] == "far"


def test_the_kernel_is_named_from_perfs_cache_wherever_it_was_loaded(kymo):
    folder = f".debug/.build-id/ab/{'ab' * 19}"
    kymo.execute("mkdir", "-p", folder)
    symbols = "5000 T _text\n5100 t __alias\n5100 T do_work\n5108 d data\n5200 T next\n"
    kymo.write(f"{folder}/kallsyms", symbols)
    kymo.run("import", kymo.write("made.data", made_perf_data()))
    assert kymo.stacks("--metric", "cycles").own("do_work") == 7000


def test_the_running_kernel_has_perfs_names_with_or_without_its_cache(root_kymo, perf_allowed):
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=4k", "count=10000"]
    perf_record(root_kymo, "-e", "cpu-clock", "-F", "1999", *copy)
    text = root_kymo.execute("perf", "report", "--stdio", "--sort", "sym").stdout
    heaviest = re.search(r"^ +([\d.]+)% +\[k\] ([a-z_]\w+)$", text, re.M)
    if not heaviest:
        pytest.skip("perf cannot name the kernel's functions here")
    for _ in ("cached", "uncached"):
        root_kymo.run("import", "perf.data")
        share = root_kymo.stacks().self_percent(heaviest[2])
        assert share == pytest.approx(float(heaviest[1]), abs=0.1)
        root_kymo.execute("rm", "-rf", ".debug")


def test_a_profile_of_cycles_alone_reports_those(kymo):
    perf = PerfData(CYCLES)
    kymo.run("import", kymo.write("in", perf.file(perf.sample(1, 7, [USER_MARK, 5], 44))))
    assert [(row["function"], row["self"]) for row in kymo.rows("functions")] == [("[unknown]", 44)]


@pytest.mark.parametrize(
    "forms, atom",
    [
        (["{}/cycles/P", "{}/instructions/"], "cpu_atom/cycles/"),
        (["{}/cycles:Pu/", "{}/instructions,period=9/u"], "cpu_atom/cycles/"),
        ([], "pmu10/cycles/"),
    ],
)
def test_an_event_of_a_hybrid_processor_is_summed_over_its_kinds_of_core(kymo, forms, atom):
    perf = PerfData(*((0, pmu << 32 | event) for event in (0, 1) for pmu in (10, 4)))
    names = [form.format(pmu) for form in forms for pmu in ("cpu_atom", "cpu_core")]
    weights = {1: 40, 2: 500, 3: 6000, 4: 70000}
    data = b"".join(perf.sample(n, 7, [USER_MARK, 5], weights[n], n) for n in weights)
    kymo.run("import", kymo.write("in", perf.file(data, perf.names(*names))))
    assert [row["self"] for row in kymo.rows("functions")] == [540]
    wholes = [kymo.stacks("--metric", name).whole for name in ("cycles", "instructions", atom)]
    assert wholes == [540, 76000, 40]


def test_events_that_differ_by_more_than_their_kind_of_core_are_not_summed(kymo):
    names = ["cpu_core/cycles/", "cpu_core/cycles/p", "cpu_core/r3c/", "cpu_atom/r3c/"]
    names += ["cpu_core/event=1/", "cpu_atom/event=1/"]
    perf = PerfData(*[CYCLES] * len(names))
    data = b"".join(perf.sample(n, 7, [USER_MARK, 5], n, n) for n in range(1, 7))
    kymo.run("import", kymo.write("in", perf.file(data, perf.names(*names))))
    assert [count for name, count in kymo.info()["tables"].items() if "counter" in name] == [1] * 6


@pytest.mark.costly
def test_gos_own_profiles_keep_their_totals_there_and_back(kymo):
    kymo.copy("go_profiles.go")
    kymo.shell("go build go_profiles.go && ./go_profiles")
    for name, metrics in (("cpu", ["cpu", "samples"]), ("heap", ["inuse_space", "alloc_objects"])):
        theirs = kymo.folder / f"{name}.pb.gz"
        kymo.run("import", theirs)
        kymo.run("export", "--to", "pprof", "-o", "again")
        assert functions_of(kymo.stacks()) == functions_by_pprof(theirs, metrics[0])
        for metric in metrics:
            lines = functions_by_pprof(theirs, metric, "-lines")
            assert functions_by_pprof(kymo.folder / "again", metric, "-lines") == lines != {}
        tags = [pprof(path, "-tags", "-unit=B") for path in (theirs, kymo.folder / "again")]
        assert tags[0] == tags[1] != ""
    assert kymo.stacks().own("main.hoard") == pytest.approx(8 << 20, abs=1024)
    kymo.run("import", "cpu.pb.gz")
    assert kymo.stacks("--where", 'tenant == "blue"').total("main.spin") > 0


def test_a_recording_comes_back_from_pprof_exactly(kymo):
    kymo.record(kymo.build("mangled_names.cc"), flags=["--heap"])
    kymo.run("export", "--to", "pprof", "-o", "first")
    kymo.run("import", "first", "-o", "back.kymo")
    for metric in ("cpu", "wait", "wall", "alloc_bytes", "leak_count"):
        for style in ([], ["--mangled"], ["--no-inline"]):
            own, back = (
                sorted(kymo.stacks(name, "--metric", metric, *style).stacks)
                for name in ("profile.kymo", "back.kymo")
            )
            assert own == back != []
    mixed = ("report", "profile.kymo", "back.kymo", "--metric", "wall")
    assert "only one of them was imported" in kymo.refuses(*mixed, status=1)
    places = "SELECT leaf_image(stack), leaf_file(stack), leaf_line(stack), tid, sum(weight)"
    places += " FROM kymo_samples LEFT JOIN kymo_threads t ON t.id = thread GROUP BY 1, 2, 3, 4"
    assert sql(kymo, places, "back.kymo") == sql(kymo, places)
    kymo.run("export", "back.kymo", "--to", "pprof", "-o", "second")
    for view in (["-top", "-addresses"], ["-tags", "-sample_index=wait"]):
        first, second = (pprof(kymo.folder / name, *view) for name in ("first", "second"))
        assert re.sub("Duration.*", "", first) == re.sub("Duration.*", "", second)


def made_profile():
    types = [("cpu", "milliseconds"), ("cpu", "count"), ("space", "kilobytes")]
    labels = [("time", "late"), ("time", 5), ("thread", "worker")]
    return profile(types, [(["main", "_Z1fi"], [2, 3, 4], labels), ([], [1, 0, 0], [])])


def test_units_names_and_labels_of_a_profile(kymo):
    kymo.run("import", kymo.write("in", made_profile()))
    assert kymo.stacks().stacks == [(["main", "f(int)"], 4096)]
    assert kymo.stacks("--metric", "cpu_2").whole == 3
    assert kymo.stacks("--metric", "cpu").own("[unknown]") == MS
    where = 'label_time == "late" && label_label_time == 5 && thread == "worker"'
    assert kymo.stacks("--metric", "cpu", "--where", where).whole == 2 * MS


def test_a_profile_of_bare_addresses_is_named_from_the_binary(kymo):
    kymo.build("cpu_split.c")
    symbols = kymo.execute("nm", "cpu_split").stdout
    address = 0x7000_0000 + int(re.search(r"(\w+) . burn_10$", symbols, re.M)[1], 16)
    places = {"here": [(2, 1), (3, address)], "gone": [(2, 2), (3, 0x1234)], "wild": [(3, 0x99)]}
    mappings = [(0x7000_1000, 0x7000_2000, 0x1000, f"{kymo.folder}/cpu_split")]
    mappings.append((0x1000, 0x2000, 0, "/nowhere/gone"))
    data = profile([("hits", "count")], [(["wild", "gone", "here"], [1], [])], places, mappings)
    done = kymo.run("import", kymo.write("bare", data), "-o", "bare.kymo")
    assert kymo.stacks("bare.kymo").stacks == [(["0x99", "gone+0x234", "burn_10"], 1)]
    assert "/nowhere/gone could not be read" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "main;a b(int, long) 20000000\nmain;[kernel] 5\nmain;[kernel] 2\n",
        "\ufeff# made by hand\r\n\r\nmain;a b(int, long)\t2e7  \r\n \r\n  main;[kernel]   7.0",
        "main;a b(int, long) 20000000\rmain;[kernel] 5\r\rmain;[kernel] 1\nmain;[kernel] 1\r",
        gzip.compress(b"main;[kernel] 7\nmain;a b(int, long) 20000000\n", mtime=0),
    ],
)
def test_folded_stacks_as_people_save_them(kymo, text):
    assert kymo.run("import", kymo.write("in.txt", text)).stderr == ""
    assert kymo.stacks().stacks == [
        (["main", "a b(int, long)"], 20 * MS),
        (["main", "[kernel]"], 7),
    ]


def test_what_the_numbers_of_folded_stacks_are(kymo):
    kymo.write("in", "main;f 3\n")
    assert "--rate HZ" in " ".join(kymo.run("import", "in").stderr.split())
    assert kymo.run("import", "in", "--rate", 100).stderr == "" and kymo.stacks().whole == 30 * MS
    kymo.run("import", "in", "--metric", "leak_bytes")
    assert kymo.stacks("--metric", "leak_bytes").whole == 3
    assert "3 B" in kymo.run("report").stdout


def small_memory():
    cap_data(300 << 20)


BAD_FILES = {
    "is empty": b"",
    "is not perf.data": b"\x7fELF\x02\x01\x01" + bytes(99),
    "big-endian": b"2ELIFREP" + bytes(99),
    "version 1": b"PERFFILE" + bytes(99),
    "cut short or damaged": b"PERFILE2" + words(104, 80, 104, 2**62, 104, 2**62) + bytes(99),
    "without --threads": PerfData(CYCLES).file(b"", {24: b""}),
    "has no samples": PerfData(CYCLES).file(ROUND),
    "is cut short, and a pprof": gzip.compress(made_profile())[:-20],
    "cut short or malformed": made_profile() + b"\x12\xff\xff\xff\xff\xff\x7f",
    "a string that it lacks": made_profile()[:-7],
    "a location that it lacks": made_profile() + message((2, message((1, 5), *[(2, 1)] * 3))),
    "negative values": profile([("cpu", "nanoseconds")], [(["f"], [-5], [])]),
    "in:2: 'main;b' does not end in": b"main;a 1\nmain;b\nmain;c 1\n",
    "in:3: 'c' does not end in": b"a 1\rb 1\r\nc\rd 1\r",
    "in:2001: has a NUL byte": b"a 1\n" * 2000 + b"a 1\0\0\0b 2\n",
    "negative": b"main -1\n",
    "past 2^63": b"a 9223372036854775807\nb 1\n",
    "two numbers": b"main;a 1 2\nmain;b 3 4\n",
    "more than 65536 frames": b"f;" * 70000 + b"g 1\n",
    "UTF-16": "main 1\n".encode("utf-16"),
}


def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_lost(kymo):
    kymo.record("true")
    earlier = (kymo.folder / "profile.kymo").read_bytes()
    for cause, data in BAD_FILES.items():
        kymo.write("in", data)
        assert cause in kymo.refuses("import", "in", status=1, preexec_fn=small_memory)
    assert "a file of its own" in kymo.refuses("import", "profile.kymo", status=2)
    assert sorted(path.name for path in kymo.folder.iterdir()) == ["in", "profile.kymo"]
    assert (kymo.folder / "profile.kymo").read_bytes() == earlier


LEGACY_PROFILES = [
    *(struct.pack(f"{form}", 0, 3, 0, 10000, 0, 0, 1, 0) for form in ("<8Q", ">8Q", "<8I", ">8I")),
    b"heap profile:   1:  64 [   1:  64] @ heapprofile\n 1: 64 [ 1: 64] @ 0x401000\n",
    b"goroutine profile: total 1\n1 @ 0x401000\n",
    b"threadcreate profile: total 0\n",
    b"--- mutex:\ncycles/second=2000000000\nsampling period=1\n",
    gzip.compress(b"--- contentionz 1 ---\ncycles/second = 2000000000\n", mtime=0),
]


def test_a_legacy_profile_is_refused_with_the_command_that_converts_it(kymo):
    for data in LEGACY_PROFILES:
        assert "pprof -proto PROGRAM in" in kymo.refuses(
            "import", kymo.write("in", data).name, status=1
        )
    kymo.write("in", "heap_v2/524288\n  t*: 1: 64 [0: 0]\n")
    assert "jeprof --collapsed" in kymo.refuses("import", "in", status=1)


def test_damaged_files_never_crash_or_take_much_memory(kymo):
    chance = random.Random(11)
    outcomes = Counter()
    for whole in (made_perf_data(), made_perf_data(81), made_profile()) * 30:
        data = bytearray(whole[: chance.choice([len(whole)] * 3 + [chance.randrange(len(whole))])])
        for _ in range(chance.randrange(4) if data else 0):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        kymo.write("in", bytes(data))
        status = kymo.run("import", "in", status=None, preexec_fn=small_memory).returncode
        outcomes[status] += 1
        if status == 0:
            kymo.run("report")
    assert set(outcomes) == {0, 1}
