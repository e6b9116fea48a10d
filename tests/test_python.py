"""The Python package: statements, rows by key, scans and history."""

import re
import subprocess
import sys
import textwrap
from collections import namedtuple
from datetime import datetime, timedelta, timezone
from pathlib import Path
from types import MappingProxyType

import lechwe
import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture
def people(opened):
    opened.sql(
        "CREATE TABLE people (id BIGINT, name VARCHAR(8) NOT NULL, age INT DEFAULT '30') PRIMARY KEY (id)"
    )
    table = opened.table("people")
    table.insert([(1, "Ada", 36), (2, "Bo", None), (3, "Cy", 7)])
    return table


@pytest.fixture
def visits(opened):
    opened.sql(
        "CREATE TABLE visits (city STRING, n INT, v INT) PRIMARY KEY (city, n) "
        "DISTRIBUTED BY HASH (n) BUCKETS 3"
    )
    table = opened.table("visits")
    table.insert((city, n, n * 10) for city in "cab" for n in range(4))
    return table


def everything(table, **options):
    return table.scan(ordered=True, **options).fetchall()


def test_the_example_runs_twice(tmp_path):
    for _ in range(2):
        command = [sys.executable, ROOT / "examples/python/orders.py", tmp_path / "shop"]
        output = subprocess.check_output(command, text=True)
        assert "Failed: [(0, 'already_exists')] applied: 1" in output
        assert "Sales: Oslo 124.50" in output
        assert "Then: [(1,), (2,), (3,)]\nChanged: [(2, 'updated'), (3, 'deleted'), (4, 'inserted')" in output


def test_the_manuals_examples_print_what_they_say(tmp_path):
    first, *others = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    script = first + textwrap.indent("".join(others), "    ")
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).splitlines()
    promised = re.findall(r"print.*  # (.*)", script)
    assert promised
    assert [line for line in printed if line in promised] == promised


def test_importing_needs_no_other_package():
    check = "import sys, lechwe; assert not {'numpy', 'pandas', 'pyarrow', 'polars'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-S", "-c", check], check=True)


def test_connect_and_bad_options_are_refused(tmp_path):
    with pytest.raises(lechwe.UnsupportedError, match=r"lechwe\.connect"):
        lechwe.connect("localhost:7051")
    with pytest.raises(lechwe.InvalidError, match="threads"):
        lechwe.open(tmp_path, threads=-1)
    with pytest.raises(lechwe.InvalidError, match="256"):
        lechwe.open(tmp_path, memory_bytes=1000)
    with pytest.raises(lechwe.Error, match="missing"):
        lechwe.open(tmp_path / "missing", read_only=True)
    assert not list(tmp_path.iterdir())


def test_one_writer_and_readers_beside_it(people, tmp_path, db):
    with pytest.raises(lechwe.BusyError):
        lechwe.open(tmp_path / "db")
    with lechwe.open(tmp_path / "db", read_only=True) as reader:
        assert reader.table("people").get(1)["name"] == "Ada"
        with pytest.raises(lechwe.Error, match="reading only"):
            reader.table("people").delete(1)
    assert db.sql("SELECT count(*) FROM people", "--read-only", "--format", "tsv").stdout == "3\n"


def test_tables_and_results_keep_their_database_open(tmp_path):
    lechwe.open(tmp_path).sql("CREATE TABLE t (k INT) PRIMARY KEY (k)")
    lechwe.open(tmp_path).table("t").insert({"k": 1})
    assert lechwe.open(tmp_path).table("t").scan().fetchall() == [(1,)]


def test_everything_fails_plainly_once_closed(opened, people):
    rows = people.scan()
    opened.close()
    opened.close()
    for call in (rows.fetchall, opened.now, lambda: people.get(1), lambda: opened.sql("SELECT 1")):
        with pytest.raises(lechwe.InvalidError, match="closed"):
            call()


def test_statements(opened, people):
    result = opened.sql("SELECT id, name AS who FROM people WHERE id >= ? ORDER BY id", [1])
    assert [(column.name, column.type[:6]) for column in result.columns] == [
        ("id", "bigint"),
        ("who", "varcha"),
    ]
    assert result.fetchone() == (1, "Ada")
    assert result.fetchmany(1) == [(2, "Bo")]
    assert list(result.dicts()) == [{"id": 3, "who": "Cy"}]
    assert (result.fetchone(), result.fetchall()) == (None, [])
    assert opened.sql("INSERT INTO people VALUES (?, ?, ?)", (4, "'; -- ?", None)).affected_rows == 1
    assert people.get(4) == {"id": 4, "name": "'; -- ?", "age": None}
    assert opened.sql("DROP TABLE people").fetchall() == []


def test_mistakes_in_statements(opened):
    with pytest.raises(lechwe.Error, match="nowhere"):
        opened.sql("SELECT * FROM nowhere")
    with pytest.raises(lechwe.NotFoundError, match="nowhere"):
        opened.table("nowhere")
    with pytest.raises(TypeError, match="must be a str, not 7"):
        opened.table(7)
    with pytest.raises(lechwe.InvalidError, match="parameter"):
        opened.sql("SELECT ?, ?", [1])
    with pytest.raises(lechwe.InvalidError, match="no column holds a list"):
        opened.sql("SELECT ?", [[1]])
    for params in ("ab", {"a": 1}, 7):
        with pytest.raises(TypeError, match="params"):
            opened.sql("SELECT ?", params)
    with pytest.raises(lechwe.InvalidError, match="name of its own"):
        opened.sql("SELECT 1 AS a, 2 AS a").dicts()


def test_use_chooses_the_database(opened, people):
    opened.sql("CREATE DATABASE other")
    opened.sql("USE other")
    opened.sql("CREATE TABLE people (k INT) PRIMARY KEY (k)")
    assert opened.table("people").key == ["k"]
    assert opened.table("people", database="default").key == people.key == ["id"]
    opened.sql("DROP DATABASE other")
    opened.sql("USE `default`")
    assert opened.sql("SELECT count(*) FROM people").fetchall() == [(3,)]


def test_results_interleave_with_each_other_and_with_writes(opened, people):
    people.upsert({"id": n, "name": "x"} for n in range(10_000))
    first, second = opened.sql("SELECT id FROM people"), people.scan("id")
    assert first.fetchone() is not None
    opened.sql("TRUNCATE TABLE people")
    assert (len(first.fetchall()), len(second.fetchall())) == (9_999, 10_000)


def test_gets(people, visits):
    assert people.get(1) == people.get((1,)) == people.get({"ID": 1}) == {"id": 1, "name": "Ada", "age": 36}
    assert people.get(9) is None
    assert visits.get(("b", 2)) == visits.get({"n": 2, "city": "b"}) == {"city": "b", "n": 2, "v": 20}
    assert [row and row["id"] for row in people.get_many([3, 9, 1, 3])] == [3, None, 1, 3]
    assert people.get_many([]) == []
    for key in ("b", ("b", 1, 2), {"city": "b"}, ("b", [1])):
        with pytest.raises(lechwe.InvalidError):
            visits.get(key)
    with pytest.raises(lechwe.InvalidError, match="key 0 has 1 values"):
        visits.get_many(["b", 1])


def test_a_table_follows_its_name(opened, people):
    assert list(people.get(1)) == ["id", "name", "age"]
    opened.sql("ALTER TABLE people RENAME COLUMN age TO years")
    assert list(people.get(1)) == [column.name for column in people.columns] == ["id", "name", "years"]
    opened.sql("DROP TABLE people")
    with pytest.raises(lechwe.NotFoundError):
        people.get(1)


def test_every_operation(people):
    assert people.insert({"id": 4, "name": "Di"}).applied == 1
    people.upsert([{"id": 1, "age": 37}, {"id": 5, "name": "Ed", "age": 5}])
    people.update({"id": 2, "name": "Bob"})
    people.delete(3)
    assert everything(people) == [(1, "Ada", 37), (2, "Bob", None), (4, "Di", 30), (5, "Ed", 5)]
    for result in (
        people.insert([(1, "No", 0), (6, "Flo", 6)], ignore=True),
        people.update([{"id": 9, "age": 0}, {"id": 6, "age": 66}], ignore=True),
        people.delete([9, {"id": 5}], ignore=True),
    ):
        assert (result.applied, result.ignored, result.failed) == (1, 1, 0)
    people.flush()
    people.compact()
    assert everything(people, lower=4) == [(4, "Di", 30), (6, "Flo", 66)]


def test_the_shapes_of_rows(people, visits):
    def reusing_one_dict():
        row = {"name": "x"}
        for row["id"] in (10, 11):
            yield row

    people.insert(reusing_one_dict())
    people.insert(MappingProxyType({"NAME": "y", "id": 12}))
    people.insert(namedtuple("Person", "name id")("z", 13))
    people.insert((14, "w", 1))
    assert people.insert([]).applied == 0
    assert [row[:2] for row in everything(people, lower=10)] == [
        (10, "x"),
        (11, "x"),
        (12, "y"),
        (13, "z"),
        (14, "w"),
    ]
    assert visits.delete(("a", 0)).applied == 1
    assert visits.delete([("a", 1), ("a", 2)]).applied == 2


def test_a_failed_row_never_passes_silently(people):
    rows = [
        {"id": 1, "name": "Again"},
        {"id": 10, "name": ["a list"]},
        {"id": 11, "name": "Fine"},
        {"id": 12, "name": "far too long a name"},
        {"id": 13, "name": "x", "agee": 1},
        {"id": 14, "name": "x", "age": 2**40},
        {"id": 15},
        (16, "short"),
        {"id": 17, "name": "\ud800"},
    ]
    with pytest.raises(lechwe.WriteError, match="8 of 9 rows failed, and 1 were applied; row 0") as caught:
        people.insert(rows)
    errors = caught.value.errors
    assert [(error.row, error.kind) for error in errors] == [(0, "already_exists")] + [
        (row, "invalid") for row in (1, 3, 4, 5, 6, 7, 8)
    ]
    for error, word in zip(
        errors[1:], ["list", "name", "agee", "age", "name", "2 values", "surrogate"], strict=True
    ):
        assert word in error.message
    assert everything(people, lower=4) == [(11, "Fine", 30)]
    assert people.delete(99, check=False).errors[0].kind == "not_found"
    with pytest.raises(lechwe.WriteError):
        people.update({"id": 1, "age": "old"}, ignore=True)


def test_long_iterators_are_committed_in_parts(people):
    result = people.insert(({"id": n, "name": "x"} for n in range(150_000, 0, -1)), check=False)
    assert (result.applied, [error.row for error in result.errors]) == (149_997, [149_997, 149_998, 149_999])


def test_an_iterator_that_raises_commits_nothing_of_its_part(people):
    with pytest.raises(ZeroDivisionError):
        people.insert({"id": 10 + n, "name": "x", "age": 1 // (2 - n)} for n in range(3))
    assert people.get(10) is None


def test_generated_keys(opened):
    opened.sql("CREATE TABLE t (id BIGINT NOT NULL AUTO_INCREMENT, v INT) PRIMARY KEY (id)")
    table = opened.table("t")
    first = table.insert([{"v": 1}, {"v": 2}]).first_generated
    assert everything(table) == [(first, 1), (first + 1, 2)]


def test_scans(people, visits):
    assert everything(visits, columns="n", prefix="b", limit=3) == [(0,), (1,), (2,)]
    assert everything(visits, columns=["n", "city"], lower=("a", 3), upper={"city": "b", "n": 1}) == [
        (3, "a"),
        (0, "b"),
    ]
    assert everything(visits, limit=0) == []

    def ids(where):
        return [key for (key,) in everything(people, columns="id", where=where)]

    assert ids([("age", ">", 6), ("name", "!=", "Ada")]) == [3]
    assert ids([("name", "in", {"Bo", "Cy"})]) == [2, 3]
    assert ids([("name", "in", [])]) == []
    assert ids([("age", "is null")]) == ids({"age": None}) == ids({"name": "Bo"}) == [2]
    assert ids([("age", "IS NOT NULL"), ("age", "<=", 7.5)]) == [3]


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"columns": ["nope"]}, "nope"),
        ({"columns": []}, "empty"),
        ({"limit": -1}, "limit"),
        ({"where": "age > 1"}, "conditions"),
        ({"where": ("age", ">", 1)}, "not a condition"),
        ({"where": [("age", "like", 1)]}, "like"),
        ({"where": [("age", "=", None)]}, "is null"),
        ({"where": [("name", "in", "Bo")]}, "list of values"),
        ({"where": [("age", "=", "old")]}, "old"),
        ({"prefix": (1, 2)}, "key"),
    ],
)
def test_mistakes_in_scans(people, options, word):
    with pytest.raises(lechwe.Error, match=word):
        people.scan(**options)


def test_history(opened, people):
    before = opened.now()
    changed = people.update({"id": 1, "age": 37}).time
    people.delete(2)
    people.insert({"id": 4, "name": "Di"})
    assert before < changed < opened.now()
    assert people.get(1, as_of=before)["age"] == 36
    assert people.get_many([1, 4], as_of=changed) == [{"id": 1, "name": "Ada", "age": 37}, None]
    zoned = changed.to_datetime().astimezone(timezone(timedelta(hours=9)))
    for moment in (changed, zoned, changed.to_datetime().replace(tzinfo=None)):
        assert everything(people, columns="age", as_of=moment) == [(37,), (None,), (7,)]
    assert people.diff(before, columns="id", ordered=True).fetchall() == [
        (1, "updated"),
        (2, "deleted"),
        (4, "inserted"),
    ]
    assert list(people.diff(before, changed).dicts()) == [
        {"id": 1, "name": "Ada", "age": 37, "_change": "updated"}
    ]
    for moment in (datetime(1960, 1, 1), datetime(2001, 1, 1), datetime(2100, 1, 1)):
        with pytest.raises(lechwe.InvalidError):
            people.get(1, as_of=moment)


def test_history_in_sql(opened, people):
    changed = people.update({"id": 1, "age": 37}).time
    people.delete(3)
    assert opened.sql("SELECT sum(age) FROM people FOR TIMESTAMP AS OF ?", [changed]).fetchall() == [(44,)]
