"""Several files, merge and diff, on recordings whose contents are known."""

import json
import random

import pytest
from harness import MS
from spec_writer import Recording


def split(kymo, name, burn_30=30, speed=10.0, image="app", in_mix=0.5):
    """Has the shape of cpu_split.c."""
    weights = {}
    for burner, share in (("burn_60", 60), ("burn_30", burn_30), ("burn_10", 10)):
        weights[f"main;{burner}"] = round(share * speed * (1 - in_mix))
        weights[f"main;{burner}>mix"] = round(share * speed * in_mix)
    return Recording(image=image).samples(weights).save(kymo, name)


def runs(kymo, prefix, speeds, **options):
    names = (split(kymo, f"{prefix}{i}.kymo", speed=s, **options) for i, s in enumerate(speeds))
    return ",".join(names)


def diff(kymo, *arguments, status=0):
    report = json.loads(kymo.run("diff", *arguments, "--format=json", status=status).stdout)
    return {row["function"]: row for row in report["rows"]}, report["warnings"]


def flagged(rows):
    return {name for name, row in rows.items() if row["significant"]}


def test_a_slower_function_and_its_callers_fail_the_gate_under_a_new_file_name(kymo):
    old = runs(kymo, "old", (9.5, 10, 10.5, 9, 11))
    new = runs(kymo, "new", (10, 11, 10.5, 9.5, 11.5), burn_30=90, image="app-new")
    rows, warnings = diff(kymo, old, new, "--fail-above", "10", status=1)
    assert flagged(rows) == {"burn_30", "main", "mix"} and not warnings
    assert (rows["burn_30"]["old"], rows["burn_30"]["ratio"]) == (
        pytest.approx(300 * MS, rel=0.01),
        pytest.approx(3.15, rel=0.01),
    )
    assert "mix grew" in kymo.run("diff", old, new, "--fail-above=10%", status=1).stderr
    assert flagged(diff(kymo, old, new, "--fail-above", "70")[0]) == flagged(rows)
    assert flagged(diff(kymo, new, old, "--fail-above", "0")[0]) == flagged(rows)


def test_the_noise_is_welchs_interval(kymo):
    old, new = runs(kymo, "old", (8, 10, 12)), runs(kymo, "new", (11, 13, 15))
    rows, _ = diff(kymo, old, new, "--fail-above", "10")
    t_for_4_degrees, deviation = 4.604, 200 * MS
    assert rows["main"]["noise"] == pytest.approx(t_for_4_degrees * deviation * (2 / 3) ** 0.5)
    assert not flagged(rows)


def test_a_gate_that_passes_for_want_of_runs_says_so(kymo):
    old, new = runs(kymo, "old", (9, 11)), runs(kymo, "new", (18, 22))
    (warning,) = diff(kymo, old, new, "--fail-above", "10")[1]
    assert "take more runs" in warning


def test_a_run_that_failed_is_named(kymo):
    kymo.record("true", flags=["-o", "good.kymo"])
    kymo.record("false", flags=["-o", "bad.kymo"], status=1)
    assert any("bad.kymo with 1" in text for text in diff(kymo, "good.kymo", "bad.kymo")[1])


def test_noisy_runs_of_one_program_rarely_fail_the_gate(kymo):
    dice = random.Random(3)
    pool = runs(kymo, "run", [dice.uniform(4, 6) for _ in range(30)]).split(",")
    statuses = []
    for _ in range(40):
        dice.shuffle(pool)
        sides = ",".join(pool[:5]), ",".join(pool[5:10])
        statuses.append(kymo.run("diff", *sides, "--fail-above", "10", status=None).returncode)
    assert set(statuses) <= {0, 1} and sum(statuses) <= 2


def test_one_run_a_side_uses_the_sampling_error_and_says_so(kymo):
    rows, warnings = diff(kymo, split(kymo, "a.kymo"), split(kymo, "b.kymo", 50, speed=10.2))
    assert flagged(rows) == {"burn_30", "main", "mix"}
    assert rows["burn_30"]["noise"] == pytest.approx(3 * (300 + 510) ** 0.5 * MS)
    assert "sampling error" in warnings[0]


def test_time_that_only_moves_between_inlined_code_and_its_host_is_no_change(kymo):
    sides = split(kymo, "a.kymo", in_mix=0.25), split(kymo, "b.kymo", in_mix=0.6)
    rows, _ = diff(kymo, *sides, "--fail-above", "10")
    assert rows["mix"]["delta"] == 350 * MS and not flagged(rows)


def test_an_unsteady_inlined_function_is_flagged_with_its_host(kymo):
    shares = (0.25, 0.6, 0.3, 0.55, 0.4)
    old = ",".join(split(kymo, f"a{share}.kymo", in_mix=share) for share in shares)
    new = ",".join(split(kymo, f"b{share}.kymo", 90, in_mix=share) for share in shares)
    rows, _ = diff(kymo, old, new)
    assert (
        flagged(rows) == {"burn_30", "main", "mix"} and rows["mix"]["delta"] < rows["mix"]["noise"]
    )


def test_an_exact_count_has_no_sampling_error(kymo):
    for name, count in (("a.kymo", 100), ("b.kymo", 103)):
        Recording().add("call", "time:time stack:stack", [(1, ["f"])] * count).save(kymo, name)
    assert diff(kymo, "a.kymo", "b.kymo", "--fail-above", "2", status=1)[0]["f"]["delta"] == 3


def test_functions_of_one_name_in_two_images_stay_apart(kymo):
    a = Recording().samples({"init@liba.so": 500, "init@libb.so": 100}).save(kymo, "a.kymo")
    b = Recording().samples({"init@liba.so": 100, "init@libb.so": 500}).save(kymo, "b.kymo")
    done = kymo.run("diff", a, b, "--format=json", "--fail-above=10", status=1)
    deltas = {row["image"]: row["delta"] for row in json.loads(done.stdout)["rows"]}
    assert deltas == {"liba.so": -400 * MS, "libb.so": 400 * MS}


def test_a_side_may_be_a_folder_or_a_merged_file(kymo):
    old, new = runs(kymo, "old", (9, 10, 11)), runs(kymo, "new", (19, 20, 21))
    expected = diff(kymo, old, new)
    kymo.shell("mkdir before && mv old?.kymo before && $KYMO merge -o after.kymo new?.kymo")
    assert diff(kymo, "before", "after.kymo") == expected


def test_files_that_share_no_metric_say_so(kymo):
    other = Recording().add("call", "time:time", [(1,)]).save(kymo, "b.kymo")
    assert "share no metric" in kymo.refuses("diff", split(kymo, "a.kymo"), other, status=2)


def test_markdown_keeps_names_in_code_and_folded_has_both_weights(kymo):
    name = "a|b`<img [x](y)"
    a = Recording().samples({f"main;{name}": 2, "main": 1}).save(kymo, "a.kymo")
    b = Recording().samples({f"main;{name}": 5, "main;new": 4}).save(kymo, "b.kymo")
    markdown = kymo.run("diff", a, b, "--format=markdown").stdout
    assert "| `` a\\|b`<img [x](y) `` | `app` | 2.00 ms | 5.00 ms | +3.00 ms | 2.5 |" in markdown
    assert kymo.run("diff", a, b, "--format=folded").stdout.splitlines() == [
        f"main {MS} 0",
        f"main;{name} {2 * MS} {5 * MS}",
        f"main;new 0 {4 * MS}",
    ]


@pytest.fixture
def merged(kymo):
    Recording().samples({"main;f": 3}).save(kymo, "a.kymo")
    Recording().samples({"g": 1, "main;f": 4}).save(kymo, "b.kymo")
    kymo.run("merge", "-o", "all.kymo", "a.kymo", "b.kymo", "a.kymo")
    return kymo


def test_a_merged_file_reads_as_its_recordings_and_each_counts_once(merged):
    merged.run("merge", "-o", "again.kymo", "all.kymo", "b.kymo")
    for files in (["a.kymo", "b.kymo"], ["all.kymo"], ["b.kymo", "all.kymo"], ["again.kymo"]):
        assert sorted(merged.stacks(*files).stacks) == [(["g"], MS), (["main", "f"], 7 * MS)]
    info = merged.info("all.kymo")
    assert info["complete"] and info["tables"]["kymo_samples"] == 8
    assert (merged.folder / "all.kymo").stat().st_mode & 0o777 == 0o600


def test_each_merged_row_keeps_its_origin(merged):
    rows = merged.rows("groups", "all.kymo", "--by", "origin")
    assert {row["origin"]: row["total"] for row in rows} == {"a.kymo": 3 * MS, "b.kymo": 5 * MS}
    query = "SELECT origin, folded(stack), count(*) FROM kymo_samples GROUP BY stack ORDER BY 1, 2"
    lines = merged.run("sql", "all.kymo", query, "--format=csv").stdout.splitlines()
    assert lines[1:] == ['a.kymo,"main;f",3', "b.kymo,g,1", 'b.kymo,"main;f",4']


def test_a_damaged_merged_file_is_never_silently_short_or_mixed(merged):
    content = (merged.folder / "all.kymo").read_bytes()
    dice = random.Random(1)
    for at in [130, len(content) - 9] + [dice.randrange(128, len(content)) for _ in range(25)]:
        for spoiled in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            merged.write("bad.kymo", spoiled)
            done = merged.run("export", "bad.kymo", "--to=folded", status=None)
            assert done.returncode in (0, 1) and done.stderr
            assert sum(int(line.split()[-1]) for line in done.stdout.splitlines()) <= 8 * MS


def test_merge_does_not_write_over_an_input(merged):
    before = (merged.folder / "a.kymo").read_bytes()
    merged.refuses("merge", "-o", "a.kymo", "a.kymo", "b.kymo", status=2)
    assert (merged.folder / "a.kymo").read_bytes() == before


def test_the_gate_passes_a_faster_build_whose_hot_function_was_renamed(kymo):
    old = Recording().samples({"main;parse": 900, "main;rest": 100}).save(kymo, "old.kymo")
    faster = Recording().samples({"main;parse_v2": 700, "main;rest": 100}).save(kymo, "fast.kymo")
    kymo.run("diff", old, faster, "--fail-above", "5")
    slower = Recording().samples({"main;parse_v2": 1500, "main;rest": 100}).save(kymo, "slow.kymo")
    assert "parse_v2 grew" in kymo.run("diff", old, slower, "--fail-above", "5", status=1).stderr
    moved = Recording().samples({"main;parse": 500, "main;rest": 400}).save(kymo, "moved.kymo")
    assert "rest grew" in kymo.run("diff", old, moved, "--fail-above", "5", status=1).stderr


def test_the_gate_tells_of_wall_time_that_its_metric_misses(kymo):
    for name, seconds in (("old", 0.01), ("new", 0.8)):
        kymo.record("sleep", seconds, flags=["-o", f"{name}.kymo"])
    _, warnings = diff(kymo, "old.kymo", "new.kymo", "--fail-above", "1000")
    assert "wall time grew" in str(warnings)
    assert "wall time grew" not in str(diff(kymo, "old.kymo", "new.kymo", "--time", "..5ms")[1])


def test_trouble_is_not_taken_for_a_failed_gate(kymo):
    good = Recording().samples({"main": 5}).save(kymo)
    kymo.write("bad.kymo", "no recording")
    for rest in (["missing.kymo"], ["bad.kymo"], [good, "-o", "nowhere/out"]):
        kymo.run("diff", good, *rest, "--fail-above", "5", status=2)


def test_a_run_that_was_cut_short_cannot_blunt_the_gate(kymo):
    old, new = runs(kymo, "old", [10, 10.1, 10.2]), runs(kymo, "new", [20, 20.1, 20.2])
    diff(kymo, old, new, "--fail-above", "10", status=1)
    whole = (kymo.folder / "new0.kymo").read_bytes()
    kymo.write("new0.kymo", whole[: len(whole) // 2])
    message = kymo.refuses("diff", old, new, "--fail-above", "10", status=2)
    assert "new0.kymo is incomplete" in message


def test_a_filter_that_fits_nothing_does_not_turn_the_gate_off(kymo):
    old = Recording().samples({"main;parse": 500}).save(kymo, "old.kymo")
    new = Recording().samples({"main;read": 900}).save(kymo, "new.kymo")
    gate = [old, new, "--fail-above", "10"]
    assert "selects nothing" in kymo.refuses("diff", *gate, "--thread", "nope", status=2)
    assert "renamed" in str(diff(kymo, *gate, "--where", 'has("parse")')[1])
