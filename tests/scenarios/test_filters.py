"""--where, --by and sql, on a recording whose rows are known."""

import collections
import json
import random
import sqlite3

import pytest
from harness import MS
from spec_writer import SAMPLE_COLUMNS, Recording

COLUMNS = (
    "time:time process:u32 thread:u32 n:u32 size:u64 change:i32 cost:f64 hit:bool"
    " result:fast|slow|lost shelf:string stack:stack"
)
Job = collections.namedtuple("Job", [column.split(":")[0] for column in COLUMNS.split()])
THREADS = ("main", "worker", 'o"dd, one')
SHELVES = ("users", "user's", "orders", "", "=1+1", "größe")
FUNCTIONS = ("parse", "scan", "emit", "copy@libc.so.6")


def make_jobs(seed=5):
    dice = random.Random(seed)
    return [
        Job(
            n * 2 * MS + dice.randrange(MS),
            1,
            dice.randint(1, 3),
            n,
            dice.randrange(1 << dice.randint(1, 16)),
            dice.randint(-9, 9),
            dice.randint(-20, 20) / 4,
            dice.random() < 0.5,
            dice.choice(("fast", "slow", "lost")),
            dice.choice(SHELVES),
            ["main", *dice.choices(FUNCTIONS, k=dice.randint(0, 4))],
        )
        for n in range(1500)
    ]


JOBS = make_jobs()
PHASES = [(100 * MS, 1, 1, 400 * MS, "load"), (200 * MS, 1, 1, 50 * MS, "sort")]
PHASES += [(900 * MS, 1, 2, 300 * MS, "load")]


@pytest.fixture(scope="module")
def jobs(make_kymo):
    kymo = make_kymo()
    recording = Recording(THREADS).add("job", COLUMNS, JOBS)
    recording.add("phase", "time:time process:u32 thread:u32 duration:duration name:string", PHASES)
    samples = [(job.time, 1, job.thread, 0, job.stack, MS) for job in JOBS]
    recording.add("kymo_samples", SAMPLE_COLUMNS, samples)
    recording.add("odd", 'time:time key:u64 a"b:i32', [(1, 2**64 - 3, 7), (2, 5, 8)])
    recording.save(kymo)
    return kymo


def selected(kymo, *arguments):
    return sorted(row["n"] for row in kymo.rows("groups", "--metric=job", "--by=n", *arguments))


def sql(kymo, query):
    return json.loads(kymo.run("sql", query, "--format", "json").stdout)["rows"]


def names(job):
    return [frame.split("@")[0] for frame in job.stack]


class Generator:
    """Makes (filter, SQL, precedence). The filter has only the brackets that C needs."""

    ARITHMETIC = {"|": 4, "&": 6, "+": 10, "-": 10, "*": 11}
    COMPARISONS = {"==": 7, "!=": 7, "<": 8, "<=": 8, ">": 8, ">=": 8}

    def __init__(self, seed):
        self.dice = random.Random(seed)

    def join(self, left, sign, precedence, right):
        first = left[0] if left[2] >= precedence else f"({left[0]})"
        second = right[0] if right[2] > precedence else f"({right[0]})"
        word = {"&&": "AND", "||": "OR"}.get(sign, sign)
        return f"{first} {sign} {second}", f"({left[1]} {word} {right[1]})", precedence

    def constant(self, least, most):
        value = str(self.dice.randint(least, most))
        return value, value, 12

    def number(self, depth):
        roll = self.dice.random() if depth else 0
        if roll < 0.3:
            name = self.dice.choice(("n", "size", "change", "hit", "thread"))
            return self.dice.choice(((name, name, 12), self.constant(-5, 300)))
        if roll < 0.55:
            sign, precedence = self.dice.choice((("/", 11), ("%", 11), (">>", 9), ("<<", 9)))
            return self.join(self.number(depth - 1), sign, precedence, self.constant(1, 7))
        if roll < 0.65:
            sign, inner = self.dice.choice("-~"), self.number(depth - 1)
            return f"{sign}({inner[0]})", f"({sign}({inner[1]}))", 12
        sign, precedence = self.dice.choice(list(self.ARITHMETIC.items()))
        return self.join(self.number(depth - 1), sign, precedence, self.number(depth - 1))

    def simple(self):
        dice = self.dice
        sign = dice.choice(list(self.COMPARISONS))
        shelf, state = dice.choice(SHELVES), dice.choice(("fast", "slow", "lost"))
        function = dice.choice(FUNCTIONS).split("@")[0]
        ms, kib, cost = dice.randrange(3000), dice.randrange(20), dice.randint(-20, 20) / 4
        quoted = shelf.replace("'", "''")
        return dice.choice(
            (
                (f'shelf {sign} "{shelf}"', f"(shelf {sign} '{quoted}')", self.COMPARISONS[sign]),
                (f"result == {state}", f"(result = '{state}')", 7),
                (f"result in {{{state}, lost}}", f"(result IN ('{state}', 'lost'))", 7),
                ("change in {-1, 0, 4}", "(change IN (-1, 0, 4))", 7),
                ("shelf ~ /^us/", "(shelf GLOB 'us*')", 7),
                (f"time {sign} {ms}ms", f"(time {sign} {ms * MS})", self.COMPARISONS[sign]),
                (f"size > {kib}KiB", f"(size > {kib * 1024})", 8),
                (f"cost * 2 - change <= {cost}", f"(cost * 2 - change <= {cost})", 8),
                (f'has("{function}")', f"has(stack, '{function}')", 12),
                ("(hit ? size : n) > 99", "(iif(hit, size, n) > 99)", 8),
            )
        )

    def condition(self, depth):
        roll = self.dice.random() if depth else self.dice.random() / 2
        if roll < 0.3:
            return self.simple()
        if roll < 0.5:
            sign, precedence = self.dice.choice(list(self.COMPARISONS.items()))
            return self.join(self.number(2), sign, precedence, self.number(2))
        if roll < 0.6:
            inner = self.condition(depth - 1)
            return f"!({inner[0]})", f"(NOT {inner[1]})", 12
        sign, precedence = self.dice.choice((("||", 2), ("&&", 3)))
        return self.join(self.condition(depth - 1), sign, precedence, self.condition(depth - 1))


@pytest.mark.costly
def test_random_filters_select_what_sql_does_and_with_their_negation_make_the_whole(jobs):
    plain = sqlite3.connect(":memory:")
    plain.create_function("has", 2, lambda stack, name: name in stack.split(";"))
    plain.execute(f"CREATE TABLE job({', '.join(Job._fields)})")
    plain.executemany(
        f"INSERT INTO job VALUES({', '.join('?' * len(Job._fields))})",
        [job._replace(stack=";".join(names(job))) for job in JOBS],
    )
    telling = 0
    for seed in range(120):
        where, condition, _ = Generator(seed).condition(3)
        query = f"SELECT n FROM job WHERE {condition} ORDER BY n"
        expected = [n for (n,) in plain.execute(query)]
        assert selected(jobs, "--where", where) == expected, where
        assert [row["n"] for row in sql(jobs, query)] == expected, query
        rest = selected(jobs, "--where", f"!({where})")
        assert sorted(expected + rest) == list(range(len(JOBS))), where
        telling += bool(expected and rest)
    assert telling > 80


def in_phase(job, name, in_any_thread=False):
    return any(
        start <= job.time < start + length and name == own and (in_any_thread or who == job.thread)
        for start, _, who, length, own in PHASES
    )


@pytest.mark.parametrize(
    "arguments, accepts",
    [
        (["--where", 'leaf("scan")'], lambda job: job.stack[-1] == "scan"),
        (["--where", "has(/^(sc|em)/)"], lambda job: {"scan", "emit"} & set(job.stack)),
        (["--where", 'chain("parse", "copy")'], lambda job: "parse;copy" in ";".join(job.stack)),
        (["--where", 'has_image("libc")'], lambda job: "copy" in names(job)),
        (["--where", 'function == "copy"'], lambda job: names(job)[-1] == "copy"),
        (["--where", 'image == "libc"'], lambda job: names(job)[-1] == "copy"),
        (["--where", '"libc" != image'], lambda job: names(job)[-1] != "copy"),
        (["--where", 'inside(phase, "load")'], lambda job: in_phase(job, "load")),
        (["--where", "during(phase, duration < 0.1s)"], lambda job: in_phase(job, "sort", True)),
        (["--where", "change && 9 / change > 2"], lambda job: 0 < job.change <= 3),
        (["--where", "n ^ 1 == 1 && n < 3"], lambda job: job.n in (0, 2)),
        (["--where", '"lost" != result', "--where", "hit"], lambda j: j.hit and j.result != "lost"),
        (["--time", "1.5..1700ms"], lambda job: 1500 * MS <= job.time < 1700 * MS),
        (["--time", "2.9s.."], lambda job: job.time >= 2900 * MS),
        (["--thread", THREADS[2]], lambda job: job.thread == 3),
        (["--thread", "100,101", "--process", "app"], lambda job: job.thread < 3),
    ],
)
def test_a_filter_selects_the_rows_that_it_describes(jobs, arguments, accepts):
    assert selected(jobs, *arguments) == [job.n for job in JOBS if accepts(job)] != []


def test_a_filter_applies_to_an_export(jobs):
    stacks = jobs.stacks("--where", 'leaf("emit") && tid == 101')
    assert stacks.whole == MS * sum(job.stack[-1] == "emit" and job.thread == 2 for job in JOBS)
    assert stacks.whole == stacks.own("emit")


def test_the_running_total_follows_the_filter(jobs):
    rows = jobs.rows("timeline", "--interval", "1s", "--metric", "job.size", "--where", "hit")
    for row in rows:
        hits = (job for job in JOBS if job.hit and job.time < row["time"] + 1000 * MS)
        assert row["running"] == sum(job.size for job in hits)
    assert len(rows) == 3


def test_a_timeline_shares_a_span_among_its_intervals(jobs):
    rows = jobs.rows("timeline", "--interval", "500ms", "--metric", "phase.duration")
    assert [row["total"] // MS for row in rows[:4]] == [450, 100, 200, 0]


def test_unsigned_values_keep_their_size(jobs):
    rows = jobs.rows("groups", "--metric=odd", "--by", 'key % 10,`a"b`', "--where", "key > 5")
    assert [(row["key % 10"], row['`a"b`']) for row in rows] == [((2**64 - 3) % 10, 7)]


def test_by_groups_by_any_expressions(jobs):
    rows = jobs.rows("groups", "--metric=job.size", "--by", "thread,result,second,bucket(size)")
    expected = collections.Counter()
    for job in JOBS:
        bucket = 1 << job.size.bit_length() >> 1
        expected[THREADS[job.thread - 1], job.result, job.time // 10**9, bucket] += job.size
    keys = ("thread", "result", "second", "bucket(size)")
    assert {tuple(row[key] for key in keys): row["total"] for row in rows} == +expected


@pytest.mark.parametrize("column", ["shelf", "cost", "change", "result"])
def test_by_splits_another_view(jobs, column):
    rows = jobs.rows("functions", "--metric=job", "--by", column)
    found = {row[column]: row["total"] for row in rows if row["function"] == "main"}
    assert found == collections.Counter(getattr(job, column) for job in JOBS)


@pytest.mark.parametrize(
    "where, fault, message",
    [
        ("hit && sise > 1", "sise", "did you mean 'size'"),
        ("weight > 1", "weight", "in job, unknown column"),
        ("result == slwo", "slwo", "did you mean 'slow'"),
        ('hsa("parse")', "hsa", "did you mean 'has'"),
        ("inside(phaze)", "phaze", "did you mean 'phase'"),
        ("time > 1sec", "sec", "unknown unit"),
        ("size > 10ms", ">", "bytes cannot be compared with ns"),
        ("n = 1", "=", "did you mean '=='"),
        ("(n > 1", "$", "')'"),
        ('shelf == "open', '"open', "never closed"),
        ("shelf ~ /(/", "/(/", "regular expression"),
        ("shelf > 3", ">", "text cannot be compared"),
        ("n / 0", "/", "division by zero"),
        ("n % change == 1", "%", "division by zero"),
        ("n << 64", "<<", "shift"),
        ("n < 99999999999999999999", "999", "64 bits"),
    ],
)
def test_a_bad_expression_gets_a_caret_and_no_report(jobs, where, fault, message):
    for verb in (["report"], ["export", "--to=folded"], ["diff", "profile.kymo", "profile.kymo"]):
        done = jobs.run(*verb, "--metric=job", "--where", where, status=2)
        complaint, text, caret = done.stderr.splitlines()
        assert message in complaint and not done.stdout
        assert caret == " " * (text + "$").index(fault) + "^"


@pytest.mark.parametrize("where", ["(" * 50000, "!" * 50000 + "n", "n" + "+1" * 50000])
def test_a_huge_expression_is_refused_briefly(jobs, where):
    done = jobs.run("report", "--metric=job", "--where", where, status=2)
    assert "more than" in done.stderr and len(done.stderr) < 400


@pytest.mark.parametrize("span", ["3", "2..1", "1KiB..", "1s..x", "1) || (1..2"])
def test_a_bad_time_range_is_refused(jobs, span):
    assert "--time" in jobs.refuses("report", "--time", span, status=2)


def test_a_stack_test_that_nothing_passes_is_a_warning(jobs):
    report = jobs.report("--where", 'has("prase")')
    assert not report["rows"] and "has(prase)" in report["warnings"][0]


@pytest.mark.parametrize(
    "where, cause",
    [
        ('shelf == "user"', "no event passes"),
        ("time > 1h", "no event passes"),
        ("time > 2", "counts as nanoseconds"),
        ("0 < time < 10ms", "a < b && b < c"),
    ],
)
def test_a_likely_slip_is_a_warning(jobs, where, cause):
    (warning,) = jobs.report("--metric=job", "--where", where)["warnings"]
    assert cause in warning


@pytest.mark.parametrize(
    "name, expected",
    [
        ("Set::add", [1, 2]),
        ("Set<int>::add", [1]),
        ("Set::add(long) const", [2]),
        ("operator<", [4]),
        ("label", [6]),
    ],
)
def test_a_name_may_leave_out_parameters_and_template_arguments(kymo, name, expected):
    functions = [
        "Set<int>::add(int)",
        "Set<Pair<int, long> >::add(long) const",
        "Set<int>::add(int)::{lambda()#1}::operator()() const",
        "operator<(A, A)",
        "operator<<(A, A)",
        "label[abi:cxx11]()",
        "label_all()",
    ]
    rows = [(n, n, [function.replace(">", r"\>")]) for n, function in enumerate(functions, 1)]
    Recording().add("job", "time:time n:u32 stack:stack", rows).save(kymo)
    assert selected(kymo, "--where", f'function == "{name}"') == expected
    assert selected(kymo, "--where", f'has("{name}")') == expected


def test_sql_has_every_type_and_the_functions_for_stacks(jobs):
    job = JOBS[77]
    (row,) = sql(
        jobs,
        "CREATE TEMP VIEW one AS SELECT * FROM job WHERE n = 77; "
        "SELECT one.*, folded(stack), leaf(stack), t.name, NULL AS absent, shelf REGEXP '.*' AS r "
        "FROM one JOIN kymo_threads t ON t.id = thread; -- the end",
    )
    assert row | {"stack": job.stack} == job._asdict() | {
        "folded(stack)": ";".join(names(job)),
        "leaf(stack)": names(job)[-1],
        "name": THREADS[job.thread - 1],
        "absent": None,
        "r": 1,
    }
    assert sql(jobs, 'SELECT sum("a""b") AS s FROM odd') == [{"s": 15}]


def test_sql_streams_a_long_result(jobs):
    query = "SELECT a.n FROM job a, job b WHERE b.n < 50"
    assert len(sql(jobs, query)) == 50 * len(JOBS)
    assert jobs.run("sql", query, "--format=csv").stdout.count("\n") == 1 + 50 * len(JOBS)


def test_text_from_sql_is_no_formula_in_csv(jobs):
    done = jobs.run("sql", "SELECT DISTINCT shelf FROM job WHERE shelf LIKE '=%'", "--format=csv")
    assert done.stdout == "shelf\n'=1+1\n"


@pytest.mark.parametrize(
    "query, message",
    [
        ("SELECT * FROM samples", "did you mean 'kymo_samples'"),
        ("SELECT sise FROM job", "did you mean 'size'"),
        ("SELEC 1", "syntax error"),
        ("SELECT leaf('main')", "must be a stack"),
        ("DELETE FROM job", "may not be modified"),
        (" -- nothing", "no statement"),
    ],
)
def test_bad_sql_fails_with_its_cause(jobs, query, message):
    done = jobs.run("sql", query, status=None)
    assert done.returncode in (1, 2) and message in done.stderr and not done.stdout


def test_schema_lists_columns_states_and_metrics(jobs):
    rows = json.loads(jobs.run("schema", "--format=json").stdout)["rows"]
    found = {tuple(row.values()) for row in rows}
    assert ("column", "job", "size", "size", "u64", "bytes", "About size") in found
    assert ("state", "job", "result", "lost", "state", "", "About lost") in found
    assert {"cpu", "job"} <= {row["name"] for row in rows if row["kind"] == "metric"}


def test_the_heaps_peak_is_worked_out_again_from_the_selected_blocks(kymo):
    kymo.record(kymo.build("alloc_storm.c"), 2000, flags=["--heap"])
    for function, size in (("hold_peak", 64 << 20), ("leak_here", 48000)):
        rows = kymo.rows("heap", "--where", f'has("{function}")')
        assert max(row["bytes"] for row in rows if row["section"] == "peak") == size
