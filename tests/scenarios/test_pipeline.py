"""Components report to their tables, kymo.ini selects them, and the pipeline view adds them up."""

import math
import random
import re
import shutil

import pytest
from harness import MS, ROOT, measured_time
from linked import build_linked, run_linked, sql

CAST = [
    "decode",
    "decoder",
    "video",
    "mix",
    "filter",
    "audio, speech",
    "show",
    "sink",
    "audio,video",
]


@pytest.fixture(scope="module")
def built(make_kymo):
    kymo = make_kymo()
    build_linked(kymo, "stages.c")
    return kymo.folder


@pytest.fixture
def play(kymo, built):
    shutil.copy(built / "stages", kymo.folder)
    return lambda way, *scene, **options: run_linked(kymo, way, "./stages", *scene, **options)


def stages(kymo, *arguments):
    return {row["stage"]: row for row in kymo.rows("pipeline", "--by", "stage", *arguments)}


def stream(kymo, stage, *arguments):
    (row,) = [row for row in kymo.rows("pipeline", *arguments) if row["stage"] == stage]
    return row


def times(kymo, action):
    return [
        time for time, in sql(kymo, f"SELECT time FROM kymo_transfers WHERE action = '{action}'")
    ]


def test_every_call_has_its_row_and_prints_the_same(kymo, play):
    play("record", "all", *CAST[:3])
    rows = kymo.rows("events")
    transfer = "[transfer] action={} unit={} address={} size={} peer={} source={}".format
    phase = "[component] phase={} type=decoder domains=video".format
    assert [
        f"{r['event']} {r['fields'].split('component=decode instance=1 ')[1]}" for r in rows
    ] == [
        phase("opened"),
        phase("steady"),
        transfer("requested", "frame", "0x0", 1, "a", '""'),
        transfer("received", "frame", "0x10", 2, "a", '""'),
        transfer("sent", "frame", "0x10", 3, "b", '""'),
        transfer("passed", "frame", "0x20", 4, "b", "a"),
        transfer("dropped", "frame", "0x30", 5, '""', '""'),
        transfer("requested", "buffer", "0x0", 6, '""', '""'),
        transfer("received", "buffer", "0x40", 7, "b", '""'),
        transfer("sent", "buffer", "0x40", 8, "a", '""'),
        transfer("passed", "buffer", "0x50", 9, "a", "b"),
        "[command] action=sent name=seek argument=-3 peer=a",
        "[command] action=received name=play argument=1 peer=b",
        "[sync_point] audio=5000 video=3000 drift=-2000",
        "[component_thread] started_tid=77 name=helper",
        "[component_value] name=quality value=0.5 text=low",
        phase("idle"),
        phase("closed"),
    ]
    stage = stages(kymo)["decode"]
    assert [stage[key] for key in ("drops", "commands", "drift", "max_drift")] == [
        1,
        2,
        -2000,
        -2000,
    ]
    printed = play("output", "all", *CAST[:3], env={"KYMO_OUTPUT": "-"}).stdout
    assert [line.split(" ", 2)[2].replace('"', "") for line in printed.splitlines()] == [
        f"{row['event'][1:-1]} {row['fields']}".replace('"', "") for row in rows
    ]


def test_null_handles_do_nothing_and_the_kind_can_be_switched_off(kymo, play):
    kymo.write("kymo.ini", "not read, as nothing records\n")
    done = kymo.execute("./stages", "all", *CAST)
    assert done.stdout + done.stderr == ""
    play("record --events -pipeline", "all", *CAST)
    assert {row["event"] for row in kymo.rows("events")} == {"[component]"}


@pytest.mark.parametrize("seed", [1, 2])
def test_figures_follow_their_formulas(kymo, play, seed):
    generator = random.Random(seed)
    words = []
    for _ in range(40):
        words += ["request", generator.randrange(30), "send", generator.randrange(9), "receive"]
    play("output", "script", *words)
    requested, sent, received = (times(kymo, a) for a in ("requested", "sent", "received"))
    gaps = [later - earlier for earlier, later in zip(received, received[1:])]
    windows = [[]]
    for gap in gaps:
        windows[-1].append(gap)
        windows += [[]] * (sum(windows[-1]) >= 10 * MS)
    windows.pop()
    length = sum(map(sum, windows))
    rate = sum(map(len, windows)) / length
    variance = sum(sum(w) * (len(w) / sum(w) - rate) ** 2 for w in windows) / length
    latencies = [end - start for start, end in zip(sent, received)]
    expected = {
        "count": 40,
        "rate": 39e9 / sum(gaps),
        "throughput": 39e12 / sum(gaps),
        "smoothness": sum(gaps) ** 2 / (39 * sum(gap * gap for gap in gaps)),
        "deviation": 1e9 * math.sqrt(variance),
        "wait": sum(received) - sum(requested),
        "latency": sum(latencies) / 40,
        "age": sum(latencies) / 40,
        "max_latency": max(latencies),
    }
    row = stream(kymo, "b", "--interval", "10ms")
    assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-6)
    assert stages(kymo)["b"]["wait"] == expected["wait"] and stages(kymo)["b"]["load"] is None
    part = stream(kymo, "b", "--time", f"{received[10]}ns..{received[20]}ns")
    assert (part["count"], part["rate"]) == (10, pytest.approx(9e9 / sum(gaps[10:19])))


@pytest.mark.parametrize("way", ["record", "output"])
@pytest.mark.parametrize("stop, start", [("phase0", "phase2"), ("pause", "resume")])
def test_only_steady_state_counts(kymo, play, way, stop, start):
    pair = "send 10 send"
    words = f"phase1 {pair} phase2 {pair} {stop} 200 {start} {pair} phase3 {pair} phase0"
    play(way, "script", *words.split())
    sent = times(kymo, "sent")
    row = stream(kymo, "a")
    assert row["count"] == 4
    assert row["rate"] == pytest.approx(2e9 / (sent[3] - sent[2] + sent[5] - sent[4]))
    changes = [time for time, in sql(kymo, "SELECT time FROM kymo_components WHERE instance = 1")]
    stage = stages(kymo)["a"]
    assert (stage["setup"], stage["cleanup"]) == (
        changes[2] - changes[1],
        changes[-1] - changes[-2],
    )
    assert stage["steady"] < changes[-2] - changes[2] - 19 * MS


def test_a_forked_child_keeps_its_components_phase(kymo, play):
    play("record", "script", "phase1", "fork", "send", "send", "phase2", "send", 1, "send")
    assert stream(kymo, "a")["count"] == 2


@pytest.mark.parametrize("requests", [[], ["requests"]])
@pytest.mark.parametrize("slow", [0, 1, 2])
@pytest.mark.parametrize("shape", ["chain", "serial"])
def test_the_slow_stage_is_named_wherever_it_stands(kymo, play, shape, slow, requests):
    play("record", shape, slow, *requests)
    rows = stages(kymo)
    assert list(rows) == ["s0", "s1", "s2"]
    with measured_time():
        assert [name for name, row in rows.items() if row["bottleneck"]] == [f"s{slow}"]
    if shape == "serial":
        cpu = {name: row["load"] * row["steady"] for name, row in rows.items()}
        with measured_time():
            assert cpu[f"s{slow}"] > 0.6 * sum(cpu.values()) > 50 * MS


def test_a_flight_recording_knows_the_phases_from_before_its_window(kymo, play):
    play("record --last 300ms", "script", "phase2", *["send", 100] * 120, "phase3", "send")
    sent = times(kymo, "sent")[:-1]
    assert stages(kymo)["a"]["cleanup"] > 0
    with measured_time():
        assert 20 < len(sent) < 110
    assert stream(kymo, "a")["rate"] == pytest.approx((len(sent) - 1) * 1e9 / (sent[-1] - sent[0]))


def test_doubts_are_told(kymo, play):
    play("record", "script", "phase1", "receive", "send")
    warnings = " ".join(kymo.report("--view", "pipeline")["warnings"])
    assert "a never reached steady state" in warnings and "b does not say when it waits" in warnings
    play("record", "spans", 1)
    assert "kymo_component_open" in kymo.refuses("report", "--view", "pipeline", status=1)


def selected(kymo, table="kymo_components"):
    return " ".join(name for name, in sql(kymo, f"SELECT DISTINCT component FROM {table}"))


@pytest.mark.parametrize(
    "text, expected",
    [
        ("", "decode mix show"),
        ("[mix]\nenabled = no", "decode show"),
        ("enabled = no\n[domain speech]\nenabled = yes", "mix"),
        (
            "[name show]\nenabled=1\n[type *er]\nenabled=1\n[domain audio]\nenabled=0",
            "decode mix show",
        ),
        ("[type sink]\nenabled = on\n[all]\nenabled = off", "show"),
        ('\ufeff; note\r\n\r\n [ Domain: "VIDEO" ] # both\r\n\tEnabled : "False" ; x\r\n', "mix"),
    ],
)
def test_the_ini_file_selects_by_name_type_and_domain(kymo, play, text, expected):
    kymo.write("kymo.ini", text)
    assert play("output", "all", *CAST).stderr == ""
    assert selected(kymo) == expected


def test_the_example_ini_file_leaves_out_some_reports(kymo, play):
    kymo.write("other.ini", (ROOT / "examples" / "kymo.ini").read_text() + "buffers = no\n")
    play("record", "all", *CAST, env={"KYMO_CONFIG": "other.ini"})
    assert not kymo.info()["warnings"]
    assert selected(kymo) == selected(kymo, "kymo_sync_points") == "decode show"
    assert selected(kymo, "kymo_commands") == "decode"
    assert selected(kymo, "kymo_component_values") == "show"
    assert selected(kymo, "kymo_transfers WHERE unit = 'buffer'") == "show"


@pytest.mark.parametrize("way", ["record", "output"])
def test_bad_lines_are_named_and_the_rest_holds(kymo, play, way):
    lines = [
        "[mix]",
        "what\x1b",
        "enabled = no",
        "colour = yes",
        "sync = 2",
        "[kind x]",
        "enabled = no",
    ]
    kymo.write("kymo.ini", "\r\n".join([*lines, "[show", "[type]", "[]"]))
    told = play(way, "all", *CAST).stderr
    numbers = ["2", "4", "5", "6", "8", "9", "10"]
    assert re.findall(r"kymo.ini:(\d+): ", " ".join(kymo.info()["warnings"])) == numbers
    assert re.findall(r"kymo.ini:(\d+): ", told) == (numbers if way == "output" else [])
    assert "\x1b" not in told and selected(kymo) == "decode show"


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "my.ini: No such file"),
        ("enabled = no".encode("utf-16"), "not UTF-8"),
        (b"#" * 70000, "larger than 64 KiB"),
        (b"[x]\n" * 2000, "my.ini:1024: more than 1023 sections"),
        (random.Random(6).randbytes(30000).replace(b"\0", b"\n"), "more bad lines"),
    ],
    ids=["missing", "utf-16", "large", "sections", "noise"],
)
def test_an_unusable_ini_file_is_named_and_everything_is_recorded(kymo, play, content, cause):
    if content:
        kymo.write("my.ini", content)
    told = play("output", "all", *CAST, env={"KYMO_CONFIG": "my.ini"}).stderr
    assert cause in told and len(told.splitlines()) <= 11
    assert selected(kymo) == "decode mix show"
