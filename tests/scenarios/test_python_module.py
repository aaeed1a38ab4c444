"""The module that `schema --python` prints reads the file by itself."""

import pytest
import spec_reader
from linked import build_linked, python_module, run_linked


@pytest.fixture(scope="module")
def ticks(make_kymo):
    kymo = make_kymo()
    build_linked(kymo, "events.c")
    run_linked(kymo, "record", "./events", 200000)
    return kymo


@pytest.mark.costly
def test_it_agrees_with_the_specification_on_every_table(ticks):
    path = ticks.folder / "profile.kymo"
    module, expected = python_module(ticks), spec_reader.read(path)
    assert module.FORMAT_VERSION[0] == path.read_bytes()[8]
    assert {"tick", "kymo_settings", "kymo_zones"} <= set(expected) <= set(module.TABLES)
    for name, table in module.TABLES.items():
        plain = [i for i, column in enumerate(table.columns) if column.code in (2, 4, 6, 7, 8, 11)]
        assert [[row[i] for i in plain] for row in module.read(path, name)] == [
            [row[table.columns[i].name] for i in plain] for row in expected.get(name, [])
        ]
    assert "key: Hash of the key" in module.LookupRow.__doc__
    assert module.LookupRow.__annotations__["result"] is module.LookupResult


def test_it_reads_merged_cut_and_damaged_files(ticks):
    read = python_module(ticks).read
    ticks.run("merge", "-o", "merged.kymo", "profile.kymo")
    assert len(list(read(ticks.folder / "merged.kymo", "lookup"))) == 1000
    content = (ticks.folder / "profile.kymo").read_bytes()
    middle = len(content) // 2
    turns = [row.turn for row in read(ticks.write("cut.kymo", content[:middle]), "tick")]
    assert turns == list(range(len(turns))) and len(turns) < 200000
    damaged = ticks.write("damaged.kymo", content[:middle] + b"x" * 9 + content[middle + 9 :])
    with pytest.warns(UserWarning, match="damaged"):
        assert 100000 < sum(1 for _ in read(damaged, "tick")) <= 200000


def test_it_refuses_what_it_was_not_made_for(ticks, kymo):
    module = python_module(ticks)
    source = (ticks.folder / "events.c").read_text()
    kymo.write("changed.c", source.replace("(u64, key,", "(i32, key,"))
    build_linked(kymo, "changed.c")
    run_linked(kymo, "record", "./changed", 1)
    newer = bytearray((kymo.folder / "profile.kymo").read_bytes())
    newer[8] = 99
    kymo.write("newer.kymo", bytes(newer))
    for name, table, cause in [
        ("profile.kymo", "lookup", "no longer matches"),
        ("profile.kymo", "lokup", "no table named"),
        ("changed.c", "tick", "not a kymo recording"),
        ("newer.kymo", "tick", "format 99"),
    ]:
        with pytest.raises(module.RecordingError, match=cause):
            list(module.read(kymo.folder / name, table))
