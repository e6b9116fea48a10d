"""Definitions that change between processes, with files on disk and the real clock."""

import random
import re
from datetime import UTC, datetime, timedelta

import pytest


def data_files(db):
    return {path: path.read_bytes() for path in db.path.rglob("*.dat")}


def days_from_today(days):
    return (datetime.now(UTC).date() + timedelta(days)).isoformat()


def test_alter_rewrites_no_file_and_loads_follow_it(db):
    db.sql("CREATE TABLE t (k INT PRIMARY KEY, n INT, old STRING)")
    db.sql("INSERT INTO t SELECT k, k, 'x' FROM range(1000) AS r(k); ALTER TABLE t FLUSH")
    before = data_files(db)
    db.sql("ALTER TABLE t DROP COLUMN old, MODIFY COLUMN n BIGINT, ADD COLUMN tag STRING DEFAULT 'none'")
    db.sql("ALTER TABLE t RENAME COLUMN n TO total; ALTER TABLE t RENAME u")
    assert before
    assert data_files(db) == before
    db.load("u", "-", input="k,total,tag\n0,5000000000,big\n")
    assert db.rows("SELECT tag, count(*), sum(total) FROM u GROUP BY tag ORDER BY tag") == [
        ("big", "1", "5000000000"),
        ("none", "999", "499500"),
    ]


def test_loads_make_partitions_and_expiry_deletes_their_files(db):
    db.sql("CREATE TABLE t (day DATE, n INT) PARTITION BY date_trunc('day', day)")
    days = [days_from_today(offset) for offset in (-40, -30, -20, -10, 9000)]
    db.load("t", "-", input="day,n\n" + "".join(f"{day},1\n" for day in days))
    db.sql("ALTER TABLE t FLUSH")
    assert len(data_files(db)) == 5
    db.sql("ALTER TABLE t SET ('partition_live_number' = '3')")
    assert db.rows("SELECT day FROM t ORDER BY day") == [(day,) for day in days[1:]]
    db.sql("ALTER TABLE t SET ('partition_ttl' = '15 DAY'); VACUUM")
    assert db.rows("SELECT day FROM t ORDER BY day") == [(day,) for day in days[3:]]
    assert len(data_files(db)) == 2


def test_loads_merge_into_an_aggregate_table_and_number_their_rows(db):
    db.sql("CREATE TABLE a (k INT, total INT SUM, last STRING REPLACE_IF_NOT_NULL) AGGREGATE KEY (k)")
    db.sql("CREATE TABLE s (id BIGINT AUTO_INCREMENT PRIMARY KEY, k INT, total INT, last STRING)")
    for rows in ("1,2,a\n1,3,b\n", "1,4,\n2,1,c\n"):
        for table in "as":
            db.load(table, "-", input="k,total,last\n" + rows)
    assert db.rows("SELECT * FROM a ORDER BY k") == [("1", "9", "b"), ("2", "1", "c")]
    assert db.rows("SELECT total FROM s ORDER BY id") == [("2",), ("3",), ("4",), ("1",)]


def test_bloom_filters_come_with_a_compaction_and_outlast_a_wider_type(db):
    query = "SELECT k FROM t WHERE n = 7919"

    def rows_tested():
        return int(re.search(r"(\d+) tested", db.sql(f"EXPLAIN ANALYZE {query}").stdout)[1])

    db.sql("CREATE TABLE t (k INT PRIMARY KEY, n INT)")
    db.sql("INSERT INTO t SELECT k, k * 7919 % 200003 FROM range(200000) AS r(k); ALTER TABLE t FLUSH")
    unfiltered = rows_tested()
    db.sql("ALTER TABLE t SET ('bloom_filter_columns' = 'n'); ALTER TABLE t COMPACT")
    assert rows_tested() < unfiltered / 3
    for wider in ("BIGINT", "DECIMAL(30, 2)"):
        assert db.rows(f"ALTER TABLE t MODIFY COLUMN n {wider}; {query}") == [("1",)]


def test_a_view_is_exported_like_a_table(db, tmp_path):
    db.sql("CREATE VIEW v (a, b) AS SELECT 1, 'x'")
    db.sql(f"COPY v (b, a) TO '{tmp_path}/v.csv'")
    assert (tmp_path / "v.csv").read_text() == "b,a\nx,1\n"
    assert "no column 'c'" in db.error(f"COPY v (c) TO '{tmp_path}/v.csv'")


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t ADD COLUMN n INT",
        "ALTER TABLE t RENAME u",
        "ALTER TABLE t FLUSH",
        "ALTER TABLE t COMPACT",
        "VACUUM",
        "CREATE VIEW w AS SELECT 1",
        "DROP VIEW v",
    ],
)
def test_a_reader_sees_views_and_changes_nothing(db, statement):
    db.sql("CREATE TABLE t (k INT); INSERT INTO t VALUES (7); CREATE VIEW v AS SELECT k FROM t")
    result = db.sql(f"SELECT * FROM v; {statement}", "--read-only", "--format", "tsv", status=1)
    assert result.stdout == "7\n"
    assert "for reading only" in result.stderr


# Each type widens to the next.
WIDENINGS = [
    ["TINYINT", "SMALLINT", "INT", "BIGINT", "LARGEINT"],
    ["SMALLINT", "DECIMAL(7, 1)", "DECIMAL(15, 2)", "DECIMAL(30, 4)"],
    ["TINYINT", "INT", "DOUBLE"],
    ["FLOAT", "DOUBLE"],
    ["CHAR(3)", "VARCHAR(3)", "STRING"],
]


class AlteredTable:
    """Random statements on a table, and the rows that it should then hold."""

    def __init__(self, seed, is_keyed):
        self.random = random.Random(seed)
        self.is_keyed = is_keyed
        self.types = {}
        self.rows = []

    def value(self):
        return self.random.choice(["NULL", *range(10, 14)])

    def insert(self):
        keys = self.random.sample(range(40), 8)
        new = [{"k": key} | {name: self.value() for name in self.types} for key in keys]
        self.rows = [row for row in self.rows if not (self.is_keyed and row["k"] in keys)] + new
        values = ", ".join(f"({', '.join(map(str, row.values()))})" for row in new)
        return f"INSERT INTO t ({', '.join(new[0])}) VALUES {values}"

    def change(self):
        """Names are few, so they come back for other columns."""
        name, other = self.random.sample("abcde", 2)
        if name not in self.types:
            self.types[name], default = self.random.choice(WIDENINGS), self.value()
            self.rows = [row | {name: default} for row in self.rows]
            place = self.random.choice(["", "FIRST", "AFTER k"])
            return f"ALTER TABLE t ADD COLUMN {name} {self.types[name][0]} DEFAULT {default} {place}"
        if len(self.types[name]) > 1 and self.random.random() < 0.7:
            self.types[name] = self.types[name][1:]
            return f"ALTER TABLE t MODIFY COLUMN {name} {self.types[name][0]}"
        types = self.types.pop(name)
        if other in self.types:
            return f"ALTER TABLE t DROP COLUMN {name}"
        self.types[other] = types
        self.rows = [row | {other: row[name]} for row in self.rows]
        return f"ALTER TABLE t RENAME COLUMN {name} TO {other}"

    def upkeep(self):
        return self.random.choice(["ALTER TABLE t FLUSH", "ALTER TABLE t COMPACT", "VACUUM"])

    def checks(self):
        """Queries that scan, filter and use statistics, each with its answer."""
        for name in self.types:
            held = [row[name] for row in self.rows if row[name] != "NULL"]
            ends = (min(held, default="NULL"), max(held, default="NULL"))
            yield (
                f"SELECT count({name}), CAST(min({name}) AS INT), CAST(max({name}) AS INT) FROM t",
                (len(held), *ends),
            )
            keys = [row["k"] for row in self.rows if row[name] == 12]
            yield f"SELECT count(*), coalesce(sum(k), 0) FROM t WHERE {name} = '12'", (len(keys), sum(keys))


@pytest.mark.parametrize("seed", range(4))
def test_random_changes_of_columns_agree_with_a_model(db, seed):
    table = AlteredTable(seed, is_keyed=seed % 2 == 0)
    db.sql(f"CREATE TABLE t (k INT {'PRIMARY KEY' * table.is_keyed}) DISTRIBUTED BY HASH(k) BUCKETS 2")
    for _ in range(6):
        script, expected = [], []
        for step in table.random.choices([table.insert, table.change, table.upkeep], [2, 3, 1], k=12):
            script.append(step())
            for query, answer in table.checks():
                script.append(query)
                expected.append(tuple(map(str, answer)))
        assert db.rows(";\n".join(script)) == expected
