"""The CPU Answer at the top of each program in tests/programs."""

import re
from pathlib import Path

import pytest
from harness import MS, measured_time
from runtime_support import refuse_perf


@pytest.fixture(params=["user", "root", "timer"])
def profile(request, make_kymo):
    """Perf as each user; and an ordinary user for whom a seccomp filter refuses perf."""
    kymo = make_kymo(as_root=request.param == "root")

    def run(source, *arguments, **options):
        return kymo.profile(source, *arguments, flags=run.flags, **options)

    run.kymo = kymo
    run.is_timer = request.param == "timer"
    run.flags = [] if run.is_timer else ["--sampler", "perf"]
    if run.is_timer:
        refuse_perf(kymo)
    else:
        request.getfixturevalue("perf_allowed")
    return run


def assert_warns(kymo, words):
    assert [warning for warning in kymo.info()["warnings"] if words in warning]


def assert_halves(stacks, *chains):
    for chain in chains:
        with measured_time():
            assert 40 <= stacks.self_percent(chain[-1]) <= 60, stacks
        assert stacks.is_always(*chain), stacks


def test_cpu_split_shows_its_shares_under_the_full_stack(profile):
    # On some machines a round of its loop takes a whole number of periods at any one rate.
    kymo = profile.kymo
    program = kymo.build("cpu_split.c")
    rates = ("999", "1409", "2003")
    for rate in rates:
        kymo.record(
            program,
            900 if profile.is_timer else 300,
            flags=["-o", rate, "--rate", rate, *profile.flags],
        )
    stacks = kymo.stacks(*rates)
    for name, percent in (("burn_60", 60), ("burn_30", 30), ("burn_10", 10)):
        with measured_time():
            assert stacks.percent(name) == pytest.approx(percent, abs=6 if profile.is_timer else 3)
        assert stacks.is_always("_start", "main", *["descend"] * 20, "round_of_work", name)
        assert stacks.total(name, "mix") > 0
    assert stacks.total(*["descend"] * 21) == 0


def test_baseline(profile):
    stacks = profile("baseline.c")
    assert_halves(stacks, ("main", "spin_a"), ("main", "spin_b"))
    with measured_time():
        assert stacks.whole == pytest.approx(600 * MS, rel=0.05)
    info = profile.kymo.info()
    assert (info["sampler"], info["warnings"]) == ("timer" if profile.is_timer else "perf", [])


def test_blocked_signals(profile):
    stacks = profile("blocked_signals.c")
    assert_halves(stacks, ("masked_worker", "masked_spin"), ("main", "open_spin"))


def test_children(profile):
    stacks = profile("children.c")
    for name in ("parent_spin", "forked_spin", "vforked_spin", "spawned_spin"):
        with measured_time():
            assert 20 <= stacks.self_percent(name) <= 30
        assert stacks.is_always("main", name)
    assert len({row["pid"] for row in profile.kymo.rows("threads")} - {0}) == 4


def test_debuglink(profile):
    stacks = profile("debuglink.c")
    with measured_time():
        assert stacks.self_percent("hidden_spin") > 90
    assert stacks.is_always("main", "hidden_caller", "hidden_spin")
    assert profile.kymo.rows("functions")[0]["file"].endswith("/debuglink.c")


def test_deep_recursion(profile):
    stacks = profile("deep_recursion.c")
    with measured_time():
        assert stacks.self_percent("bottom_spin") > 90
    whole = stacks.total("main", "recursion_root", *["descend"] * 2000, "bottom_spin")
    cut = stacks.total("[truncated]", "bottom_spin")
    assert whole + cut == stacks.total("bottom_spin")
    with measured_time():
        assert cut <= whole / 9
    (descend,) = (row for row in profile.kymo.rows("functions") if row["function"] == "descend")
    assert descend["total"] == stacks.total("descend")


def test_dlclose_reuse(profile):
    stacks = profile("dlclose_reuse.c")
    with measured_time():
        assert 20 <= stacks.self_percent("alpha_spin") <= 30
        assert 70 <= stacks.self_percent("omega_spin") <= 80
    assert stacks.is_always("main", "run_plugin", "alpha_spin")
    assert stacks.is_always("main", "run_plugin", "omega_spin")


def test_eintr_errno(profile):
    stacks = profile("eintr_errno.c")
    with measured_time():
        assert 35 <= stacks.self_percent("between_waits_spin") <= 60
        assert 35 <= stacks.self_percent("background_spin") <= 60
    assert stacks.is_always("main", "between_waits_spin")


def test_exec_clean_env(profile):
    stacks = profile("exec_clean_env.c")
    assert_halves(stacks, ("main", "before_exec_spin"), ("main", "after_exec_spin"))


def test_huge_frame(profile):
    stacks = profile("huge_frame.c")
    for kind in ("array", "alloca"):
        leaf = f"under_{kind}_spin"
        with measured_time():
            assert 40 <= stacks.self_percent(leaf) <= 60
        whole = stacks.total("_start", "main", f"big_{kind}_frame", leaf)
        assert whole + stacks.total("[truncated]", leaf) == stacks.total(leaf)
        with measured_time():
            assert whole >= 0.95 * stacks.total(leaf)


def test_jit_perf_map(profile):
    stacks = profile("jit_perf_map.c")
    Path(f"/tmp/perf-{profile.kymo.rows('threads')[0]['pid']}.map").unlink()
    assert_halves(stacks, ("main", "enter_jit", "jit loop [tier 1]"), ("main", "native_spin"))


def test_mangled_names(profile):
    stacks = profile("mangled_names.cc")
    numbers = ", ".join(map(str, range(1000)))
    for name in (
        "geo::Grid<int, 3>::operator()(long) const",
        f"long_name_spin<std::integer_sequence<int, {numbers}> >()",
        "demo::legacy::spin",
        "demo::modern::spin",
    ):
        with measured_time():
            assert 20 <= stacks.self_percent(name) <= 30, stacks
        assert stacks.is_always("main", name)


def test_own_sigprof(profile):
    assert_halves(profile("own_sigprof.c"), ("main", "ticking_spin"), ("main", "quiet_spin"))


@pytest.mark.parametrize("arguments", [[], ["delete"]])
def test_replaced_library(profile, arguments):
    stacks = profile("replaced_library.c", *arguments)
    with measured_time():
        assert stacks.self_percent("original_spin") > 90
    assert stacks.is_always("main", "original_spin")
    assert "impostor_spin" not in stacks.names()


def test_signal_frames(profile):
    stacks = profile("signal_frames.c")
    assert_halves(stacks, ("main", "raise_plain", "plain_handler", "samestack_spin"))
    # perf copies only the alternate stack. The other may have changed by the time that it is read.
    whole = stacks.total("main", "raise_alt", "alt_handler", "altstack_spin")
    cut = stacks.total("[truncated]", "alt_handler", "altstack_spin")
    assert 0 < whole == stacks.total("altstack_spin") - cut, stacks
    with measured_time():
        assert 40 <= 100 * whole / stacks.whole <= 60, stacks


def test_static_binary(profile):
    stacks = profile("static_binary.c")
    with measured_time():
        assert stacks.self_percent("static_spin") > 90
    assert stacks.is_always("main", "static_caller", "static_spin")


@pytest.mark.parametrize("how, status", [("kill", -9), ("abort", -6), ("_exit", 7)])
def test_sudden_death(profile, how, status):
    stacks = profile("sudden_death.c", how, status=status)
    assert_halves(stacks, ("main", "early_spin"), ("main", "final_spin"))
    info = profile.kymo.info()
    assert (info["complete"], info["exit_status"]) == (True, 128 - status if status < 0 else status)


def test_thread_churn(profile):
    stacks = profile("thread_churn.c")
    steady = stacks.total("main", "steady_spin")
    with measured_time():
        assert 30 <= 100 * steady / stacks.whole <= 60
        assert stacks.total("brief_spin") + stacks.total("[unsampled]") >= 0.85 * steady
    if profile.is_timer:
        assert_warns(profile.kymo, "too few milliseconds to be sampled")


def test_vdso_plt(profile):
    stacks = profile("vdso_plt.c")
    for name in ("vdso_caller", "plt_caller"):
        with measured_time():
            assert 40 <= stacks.percent(name) <= 60
        assert stacks.is_always("main", name)
    with measured_time():
        assert stacks.own("[vdso]") + stacks.own("__vdso_clock_gettime") > stacks.whole / 5
    assert profile.is_timer or stacks.own("tiny_leaf") + stacks.own("tiny_leaf@plt") > 0
    under_callers = {
        frames[-1] for frames, _ in stacks.stacks if {"vdso_caller", "plt_caller"} & set(frames)
    }
    assert not [name for name in under_callers if re.search(r"^_init$|0x", name)]
