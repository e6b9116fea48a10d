"""Random changes leave the rows that DuckDB's do, now and in the past. LECHWE_SEEDS=100 tries more."""

import os
import random
from collections import Counter

import duckdb
import pytest

COLUMNS = "k INT NOT NULL, a INT, b BIGINT, s VARCHAR(40)"
RANGES = "PARTITION BY RANGE (k) (START (0) END (40000) EVERY (20000))"
LAYOUTS = [
    "PRIMARY KEY (k)",
    f"PRIMARY KEY (k) {RANGES} DISTRIBUTED BY HASH(k) BUCKETS 2 ORDER BY (a)",
    "UNIQUE KEY (k) DISTRIBUTED BY HASH(k) BUCKETS 3",
    f"DUPLICATE KEY (k) {RANGES} DISTRIBUTED BY HASH(a) BUCKETS 2",
    "DISTRIBUTED BY RANDOM BUCKETS 2",
]
# The planner answers the first three from statistics where it may, and drops conditions that they decide.
PROBES = [
    "SELECT count(*) FROM @",
    "SELECT min(k), max(k), min(a), max(a), min(b), max(b) FROM @",
    "SELECT min(s), max(s), count(a), count(s) FROM @",
    "SELECT count(*), sum(k), sum(a), sum(b), sum(length(s)), sum(k % 97 * a) FROM @ "
    "WHERE b >= 0 OR a IS NULL",
    "SELECT * FROM @ WHERE k < 40 OR k % 1009 = 0",
]
# Each key comes twice, with one value.
JOINED = "(SELECT i // 2 * 7 AS j, i // 2 % 50 AS x FROM range(600) r(i)) AS o"


class Changes:
    """Each of the methods that `any` picks gives a statement for Lechwe, and what does the same in DuckDB."""

    def __init__(self, dice, layout):
        self.dice = dice
        self.is_keyed = layout.startswith(("PRIMARY", "UNIQUE"))
        self.is_primary = layout.startswith("PRIMARY")

    def any(self):
        kinds = [self.insert] * 4 + [self.update] * 4 + [self.delete] * 2 + [self.upkeep]
        return self.overwrite() if self.dice.random() < 0.03 else self.dice.choice(kinds)()

    def rows(self):
        dice = self.dice
        count, step = dice.choice([1, 1, 5, 300, 12_000]), dice.choice([1, 3])
        return (
            f"SELECT {dice.randrange(30)} + i * {step} AS k, nullif(i % 11 + {dice.randint(-9, 9)}, 3) AS a, "
            f"i * {dice.randint(-5, 5)} AS b, concat('s', i % {dice.randint(1, 99)}) AS s "
            f"FROM range({count}) r(i)"
        )

    def condition(self):
        dice = self.dice
        return dice.choice(
            [
                f"k = {dice.randrange(40)}",
                f"k = {dice.randrange(40)}",
                f"k % {dice.randint(2, 9)} = 1",
                f"k BETWEEN {dice.randrange(50)} AND {dice.randrange(25_000)} AND a > 2",
                "a IS NULL",
                f"s LIKE 's{dice.randrange(10)}%'",
                "b = (SELECT max(b) FROM t) OR a = (SELECT min(a) FROM t)",
                "k IN (SELECT k + 1 FROM t WHERE a = 5)",
                "NOT EXISTS (SELECT 1 FROM t n WHERE n.k = t.k + 3)",
            ]
        )

    def insert(self):
        rows, kind = self.rows(), self.dice.choice(["whole", "whole", "some", "ignore"])
        names = "k, b" if kind == "some" else "k, a, b, s"
        insert = f"INTO t ({names}) SELECT {names} FROM ({rows}) r"
        ours = f"INSERT {'IGNORE ' * (kind == 'ignore')}{insert}"
        if not self.is_keyed:
            return ours, f"INSERT {insert}"
        first = f"DELETE FROM t WHERE k IN (SELECT k FROM ({rows}));"
        if kind == "ignore":
            first = ""
        elif kind == "some" and self.is_primary:
            first = f"UPDATE t SET b = r.b FROM ({rows}) r WHERE r.k = t.k;"
        return ours, f"{first} INSERT {insert} WHERE k NOT IN (SELECT k FROM t)"

    def overwrite(self):
        rows = "SELECT k, a, b + 1, s FROM t WHERE k % 3 <> 0"
        return f"INSERT OVERWRITE t {rows}", "DELETE FROM t WHERE k % 3 = 0; UPDATE t SET b = b + 1"

    def update(self):
        dice = self.dice
        choices = [
            "a = a + 1",
            "b = a, a = b % 100",
            "s = NULL",
            f"b = {dice.randint(-(10**9), 10**9)}, s = 'z'",
        ]
        if not self.is_keyed:
            choices.append("k = (k + 19990) % 40000")
        if dice.random() < 0.2:
            statement = f"UPDATE t SET b = b + x FROM {JOINED} WHERE j = k"
            return statement, statement.replace("(SELECT", "(SELECT DISTINCT")
        statement = f"UPDATE t SET {dice.choice(choices)} WHERE {self.condition()}"
        return statement, statement

    def delete(self):
        using = f"USING {JOINED} WHERE j = k AND x < a"
        statement = f"DELETE FROM t {using if self.dice.random() < 0.2 else 'WHERE ' + self.condition()}"
        return statement, statement

    def upkeep(self):
        return self.dice.choice(["ALTER TABLE t FLUSH", "ALTER TABLE t COMPACT", "VACUUM"]), "SELECT 1"


def replayed(is_keyed, since, until):
    """The rows at the first time, with the changes up to the second applied."""
    past, changes = f"t FOR TIMESTAMP AS OF {since}", f"table_changes(t, {since}, {until})"

    def having(kinds):
        return f"SELECT k, a, b, s FROM {changes} WHERE _change IN ({kinds})"

    if is_keyed:
        kept = f"SELECT * FROM {past} WHERE k NOT IN (SELECT k FROM {changes} WHERE _change <> 'inserted')"
    else:
        kept = f"SELECT * FROM {past} EXCEPT ALL " + having("'deleted'")
    return f"(({kept}) UNION ALL " + having("'inserted', 'updated'") + ") replayed"


@pytest.mark.parametrize("seed", range(int(os.environ.get("LECHWE_SEEDS", str(len(LAYOUTS))))))
def test_random_changes_agree_with_duckdb(db, seed):
    dice, layout = random.Random(seed), LAYOUTS[seed % len(LAYOUTS)]
    changes = Changes(dice, layout)
    reference = duckdb.connect()
    reference.execute(f"CREATE TABLE t ({COLUMNS})")
    db.sql(f"CREATE TABLE t ({COLUMNS}) {layout}; CREATE TABLE marks (n INT, time DATETIME)")

    marks = 0
    for _ in range(4):
        script, checks = [], []

        def check(ours, theirs, script=script, checks=checks):
            rows = reference.execute(theirs).fetchall()
            checks.append(
                (script[:], ours, Counter(tuple("NULL" if v is None else str(v) for v in r) for r in rows))
            )
            script.append(f"{ours}; SELECT '--'")

        for _ in range(15):
            ours, theirs = changes.any()
            script.append(ours.replace("//", "DIV"))
            reference.execute(theirs)
            for probe in dice.sample(PROBES, 2):
                check(probe.replace("@", "t"), probe.replace("@", "t"))
            if dice.random() < 0.3:
                script.append(f"INSERT INTO marks VALUES ({marks}, now(6))")
                reference.execute(f"CREATE TABLE t{marks} AS FROM t")
                marks += 1
            if marks and dice.random() < 0.5:
                first, last = sorted(dice.choices(range(marks), k=2))
                times = [f"(SELECT time FROM marks WHERE n = {mark})" for mark in (first, last)]
                probe = dice.choice(PROBES)
                check(
                    probe.replace("@", f"t FOR TIMESTAMP AS OF {times[0]}"), probe.replace("@", f"t{first}")
                )
                probe = PROBES[3]
                check(probe.replace("@", replayed(changes.is_keyed, *times)), probe.replace("@", f"t{last}"))
        check("SELECT * FROM t", "SELECT * FROM t")

        rows = iter(db.rows(";\n".join(script)))
        for before, query, expected in checks:
            actual = Counter(iter(rows.__next__, ("--",)))
            assert actual == expected, "\n".join([*(s for s in before if not s.startswith("SELECT")), query])


def test_a_statement_larger_than_the_memory_limit_spills(db):
    rows = 1_500_000
    script = f"""
        CREATE TABLE t PRIMARY KEY (k) AS SELECT k, repeat(md5(k), 4) AS s FROM range({rows}) r(k);
        UPDATE t SET s = upper(o.s) FROM t o WHERE o.k = {rows} - 1 - t.k AND o.s <> t.s;
        SELECT count(*) FROM t WHERE s = upper(repeat(md5({rows} - 1 - k), 4))"""
    assert db.sql(script, "--memory", "256MB", "--threads", "2", "--format", "tsv").stdout == f"{rows}\n"


def test_load_follows_each_key_model(db, tmp_path):
    db.sql("""CREATE TABLE u (k INT, v INT) UNIQUE KEY (k);
              CREATE TABLE g (k INT, v INT SUM) AGGREGATE KEY (k);
              CREATE TABLE n (id BIGINT NOT NULL AUTO_INCREMENT, k INT, v INT) PRIMARY KEY (id)""")
    file = tmp_path / "rows.csv"
    file.write_text("k,v\n1,2\n,3\n1,4\n")
    for table in "ugn":
        db.load(table, file)
    assert "3 replaced" in db.load("u", file, "--key", "k").stdout
    assert "3 merged" in db.load("g", file).stdout
    db.load("n", "-", input="id,k,v\n,5,5\n")
    assert db.rows("SELECT * FROM u ORDER BY k") == [("NULL", "3"), ("1", "4")]
    assert db.rows("SELECT * FROM g ORDER BY k") == [("NULL", "6"), ("1", "12")]
    assert db.rows("SELECT v FROM n ORDER BY id") == [("2",), ("3",), ("4",), ("5",)]
