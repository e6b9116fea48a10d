"""Random tables and queries give DuckDB's answers. LECHWE_SEEDS=100 tries more of them."""

import json
import os
import random
import re
import struct
import subprocess
from collections import Counter
from decimal import Decimal

import duckdb
import pytest
from random_tables import KINDS, Kind, integer, random_column

QUERIES = 200
KEYS = {
    "id": integer("INT", 32),
    "part": integer("SMALLINT", 16),
    "name": Kind("VARCHAR(20)", 0, 999, "n{}".format),
}
COLUMNS = KEYS | KINDS
SUMMABLE = ["id", "part", "c_tinyint", "c_smallint", "c_int", "c_decimal4", "c_decimal9"]
INTEGERS = ["id", "part", "c_tinyint", "c_smallint", "c_int", "c_bigint"]
SORTABLE = [name for name in KINDS if name not in ("c_float", "c_double", "c_binary")]

PARTITIONS = (
    'PARTITION BY RANGE (part) (PARTITION low VALUES LESS THAN ("0"), START ("0") END ("90") EVERY (30))'
)
LAYOUTS = [
    "DUPLICATE KEY (id)",
    "PRIMARY KEY (id)",
    f"PRIMARY KEY (id, part) {PARTITIONS} DISTRIBUTED BY HASH(id) BUCKETS 2",
    "PRIMARY KEY (name, id) ORDER BY (@)",
    f"DUPLICATE KEY (part) {PARTITIONS} DISTRIBUTED BY HASH(@) BUCKETS 3 ORDER BY (@, id)",
    "DISTRIBUTED BY RANDOM BUCKETS 2",
]


def random_rows(dice, ids):
    """`part` and `name` follow from `id`, so that a repeated id is a repeated key in every layout."""
    keys = [[str(n) for n in ids], [str(n // 7 % 100 - 10) for n in ids], [f"n{n % 997}" for n in ids]]
    return list(zip(*keys, *(random_column(dice, kind, len(ids)) for kind in KINDS.values()), strict=True))


def write_csv(file, rows):
    def field(value):
        return "" if value is None else '"' + value.replace('"', '""') + '"'

    file.write_text("".join(",".join(map(field, row)) + "\n" for row in [COLUMNS, *rows]))
    return file


def for_duckdb(query):
    # Without ESCAPE, DuckDB fails on patterns such as 'п_'.
    query = re.sub(r" LIKE '([^']|'')*'", r"\g<0> ESCAPE '^'", query)
    return re.sub(r"(?<!\w)x('[0-9A-F]*')", r"from_hex(\1)", query)


def for_lechwe(query):
    return query.replace("\\", "\\\\")


class Tables:
    """The same rows in both engines: a large table `t`, and a small `d` that shares many of its values."""

    def __init__(self, dice, layout, db, folder):
        self.db, self.file = db, folder / "rows.csv"
        self.duckdb = duckdb.connect(config={"default_null_order": "nulls_first_on_asc_last_on_desc"})
        # The reference should not depend on the shortcuts that Lechwe's scan feeds.
        shortcuts = "statistics_propagation,join_filter_pushdown,top_n,row_group_pruner"
        self.duckdb.execute(f"SET disabled_optimizers = '{shortcuts}'")
        self.duckdb.execute("CREATE TYPE LARGEINT AS HUGEINT")

        count = dice.randint(30_000, 45_000)
        step = dice.choice([1, 1, 3, 40_000])
        everywhere = range(-5 * step, (count + 5_000) * step, step)
        start = dice.randrange(count)
        loads = [
            everywhere[:count],
            dice.choices(everywhere, k=4_000),
            everywhere[start : start + dice.choice([1, 3_000, 12_000])],
            [*everywhere[:3], *dice.choices(everywhere, k=5)],
        ]
        loads = [random_rows(dice, ids) for ids in loads[: dice.choice([1, 4, 4])]]
        self.rows = self.fill("t", layout.replace("@", dice.choice(SORTABLE)), loads)
        strangers = random_rows(dice, dice.sample(everywhere, 40))
        self.fill("d", "PRIMARY KEY (id)", [dice.sample(self.rows, 160) + strangers])

    def fill(self, table, layout, loads):
        key = re.findall(r"\w+", "".join(re.findall(r"KEY (\(.*?\))", layout)))
        names = key + [name for name in COLUMNS if name not in key]
        columns = ", ".join(f"{name} {COLUMNS[name].sql}{' NOT NULL' * (name in KEYS)}" for name in names)
        self.db.sql(f"CREATE TABLE {table} ({columns}) {layout}")
        for rows in loads:
            self.db.load(table, write_csv(self.file, rows))

        rows = [row for rows in loads for row in rows]
        if layout.startswith("PRIMARY"):
            rows = list({row[0]: row for row in rows}.values())
        self.duckdb.execute(f"CREATE TABLE {table} ({columns})")
        options = "header = true, all_varchar = true, allow_quoted_nulls = false, delim = ',', escape = '\"'"
        copy = f"INSERT INTO {table} BY NAME FROM read_csv(?, {options})"
        self.duckdb.execute(copy, [str(write_csv(self.file, rows))])
        return rows


class Queries:
    def __init__(self, dice, rows):
        self.dice, self.rows = dice, rows

    def column(self):
        return self.dice.choice([*COLUMNS, "id", "part", "c_string"])

    def value(self, name):
        if self.dice.random() < 0.2:
            return self.dice.choice(COLUMNS[name].edges())
        return self.dice.choice(self.rows)[list(COLUMNS).index(name)]

    def literal(self, name):
        if name in INTEGERS and self.dice.random() < 0.1:
            return self.dice.choice(["-3000000000", "40000", "-129", "2.5"])  # Not of the column's type.
        return COLUMNS[name].literal(self.value(name))

    def pattern(self, name):
        text = (self.value(name) or "a").replace("\\", "_")
        cut = self.dice.randint(0, len(text))
        head, tail = text[:cut], text[cut:]
        choices = [
            text,
            head + "%",
            "%" + tail,
            f"%{tail[:3]}%",
            f"{head}_{tail[1:]}",
            f"%{head[-2:]}%{tail[-2:]}%",
        ]
        return COLUMNS[name].literal(self.dice.choice(choices))

    def condition(self, table, depth=2):
        dice, name = self.dice, self.column()
        column, maybe_not = f"{table}.{name}", dice.choice(["", "", "NOT "])
        operator = dice.choice(["=", "<>", "<", "<=", ">", ">="])
        match dice.choice(
            ["compare"] * 4 + ["between", "in", "null", "like", "other"] + ["join"] * 3 * depth
        ):
            case "compare":
                return f"{column} {operator} {self.literal(name)}"
            case "between":
                return f"{column} {maybe_not}BETWEEN {self.literal(name)} AND {self.literal(name)}"
            case "in":
                values = [self.literal(name) for _ in range(dice.choice([1, 2, 5, 70]))]
                return f"{column} {maybe_not}IN ({', '.join(values)})"
            case "null":
                return f"{column} IS {maybe_not}NULL"
            case "like":
                name = dice.choice(["name", "c_char", "c_string", "c_string"])
                return f"{table}.{name} {maybe_not}LIKE {self.pattern(name)}"
            case "other":
                return dice.choice(
                    [
                        f"{table}.id % 7 {operator} 3",
                        f"{table}.{dice.choice(INTEGERS)} {operator} {table}.{dice.choice(INTEGERS)}",
                        f"coalesce({column}, {self.literal(name)}) {operator} {self.literal(name)}",
                        f"{column} = {self.literal(name)} OR {column} {operator} {self.literal(name)}",
                        f"{column} IS NULL OR {column} {operator} {self.literal(name)}",
                        f"{column} IS {maybe_not}DISTINCT FROM {self.literal(name)}",
                        f"{maybe_not}{table}.c_boolean",
                    ]
                )
        left, right = self.condition(table, depth - 1), self.condition(table, depth - 1)
        return f"{maybe_not}(({left}) {dice.choice(['AND', 'AND', 'OR'])} ({right}))"

    def filter(self, table):
        return "true" if self.dice.random() < 0.2 else f"({self.condition(table, self.dice.randint(0, 2))})"

    def aggregates(self, table):
        name = self.column()
        choices = [
            "count(*)",
            f"sum({table}.{self.dice.choice(SUMMABLE)})",
            f"count(DISTINCT {table}.{name})",
        ]
        choices += [f"{function}({table}.{self.column()})" for function in ["count", "min", "max"] * 2]
        return ", ".join(self.dice.sample(choices, self.dice.randint(1, 4)))

    def match(self, other):
        """A join condition. Only `id` may join two large tables: other columns can be constant."""
        name = self.column() if other == "d" else "id"
        twin = self.dice.choice(INTEGERS) if other == "d" and name in INTEGERS[1:] else name
        operator = self.dice.choice(["="] * 9 + ["IS NOT DISTINCT FROM"] + ["<", ">="] * (other == "d"))
        second = self.column()
        return f"t.{name} {operator} o.{twin}" + self.dice.choice(
            ["", "", "", f" AND t.{second} = o.{second}"]
        )

    def source(self):
        """Rows like those of `t`, behind steps that a join's filter must pass or must not."""
        name, some = self.column(), f"SELECT * FROM t WHERE {self.filter('t')}"
        kind = self.dice.choice(["INNER", "LEFT", "RIGHT", "FULL"])
        joined = f"t {kind} JOIN (SELECT * FROM d AS o WHERE {self.filter('o')}) AS o ON t.id = o.id"
        choices = [
            f"{some} UNION ALL SELECT * FROM t WHERE {self.filter('t')}",
            f"SELECT t.* FROM {joined}",
            f"SELECT o.* FROM {joined}",
            f"SELECT * FROM t WHERE t.id IN (SELECT id FROM t ORDER BY {name}, id LIMIT 5000)",
            f"SELECT DISTINCT * FROM ({some} AND t.id % 5 = 0) AS t",
            f"{some} ORDER BY id, {', '.join(KINDS)} LIMIT 3000",
            f"{some} QUALIFY rank() OVER (PARTITION BY {name} ORDER BY id) <= 3",
        ]
        return "t" if self.dice.random() < 0.6 else f"({self.dice.choice(choices)}) AS t"

    def next(self):
        dice, name = self.dice, self.column()
        other, maybe_not = dice.choice(["d", "d", "t"]), dice.choice(["", "NOT "])
        source = f"FROM t WHERE {self.filter('t')}"
        probe = f"FROM {self.source()} WHERE {self.filter('t')}"
        match dice.choice(
            ["total", "total", "whole", "rows", "group", "top", "join", "join", "exists", "in"]
        ):
            case "total":
                return f"SELECT count(*), sum(t.id), {self.aggregates('t')} {source}"
            case "whole":
                return f"SELECT {self.aggregates('t')} FROM t"
            case "rows":
                return f"SELECT t.id, t.{name}, t.{self.column()} {source} AND t.id % 41 = 0"
            case "group":
                return f"SELECT t.{name}, {self.aggregates('t')} {source} GROUP BY 1 ORDER BY 1 LIMIT 300"
            case "top":
                order = dice.choice(["", "DESC", "NULLS LAST", "DESC NULLS FIRST"])
                limit = f"LIMIT {dice.choice([1, 10, 200])} OFFSET {dice.choice([0, 0, 5])}"
                return f"SELECT t.{name}, t.id, t.{self.column()} {source} ORDER BY 1 {order}, 2, 3 {limit}"
            case "join":
                kind = dice.choice(["INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL"])
                return (
                    f"SELECT count(*), sum(t.id), sum(o.id), max(t.{name}) FROM {self.source()} "
                    f"{kind} JOIN (SELECT * FROM {other} AS o WHERE {self.filter('o')}) AS o "
                    f"ON {self.match(other)} WHERE {self.filter('t')}"
                )
            case "exists":
                inner = f"SELECT 1 FROM {other} AS o WHERE {self.match(other)} AND {self.filter('o')}"
                return f"SELECT count(*), sum(t.id) {probe} AND {maybe_not}EXISTS ({inner})"
        inner = f"SELECT o.{name} FROM {other} AS o WHERE {self.filter('o')}"
        return f"SELECT count(*), sum(t.id) {probe} AND t.{name} {maybe_not}IN ({inner})"


def reader(duckdb_type):
    """Makes the two engines' texts of one value equal."""

    def read_time(text):
        text = "0000" + text[4:].replace(" (BC)", "") if "(BC)" in text else text
        return text.rstrip("0") if "." in text else text

    match duckdb_type:
        case "float":
            return lambda text: (
                "nan" if "nan" in text else struct.unpack("f", struct.pack("f", float(text)))[0]
            )
        case "double":
            return lambda text: "nan" if "nan" in text else float(text)
        case "boolean":
            return lambda text: str(text).lower()
        case "date" | "timestamp":
            return read_time
        case "blob":
            return lambda text: text.encode().decode("unicode_escape")
        case "varchar":
            return str
    return Decimal


def read_rows(types, rows):
    readers = [reader(each) for each in types]
    return [
        tuple(None if text is None else read(text) for read, text in zip(readers, row, strict=True))
        for row in rows
    ]


def duckdb_answer(connection, query):
    relation = connection.sql(for_duckdb(query))
    types = [each.id for each in relation.types]
    texts = [f"#{n}::VARCHAR" for n in range(1, len(types) + 1)]
    return types, read_rows(types, relation.project(", ".join(texts)).fetchall())


def lechwe_answers(program, db, queries):
    """Yields each query's rows. One process runs them all, so that its cache is used too."""
    script = "".join(for_lechwe(query) + ";\n" for query in queries)
    command = [program, "sql", db.path, "--format=json", "--threads=2"]
    result = subprocess.run(command, input=script.encode(), capture_output=True, timeout=300, check=False)
    printed = result.stdout.decode().split("]\n")[:-1]
    assert result.returncode == 0, f"{result.stderr.decode()}\n{queries[len(printed) :][:1]}"
    for text in printed:
        yield [row.values() for row in json.loads(text + "]", parse_float=str, parse_int=str)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("LECHWE_SEEDS", str(len(LAYOUTS))))))
def test_answers_are_duckdbs(program, db, tmp_path, seed):
    dice = random.Random(seed)
    tables = Tables(dice, LAYOUTS[seed % len(LAYOUTS)], db, tmp_path)
    generator = Queries(dice, tables.rows)
    queries = ["SELECT * FROM t", *(generator.next() for _ in range(QUERIES))]

    wrong = []
    for query, printed in zip(queries, lechwe_answers(program, db, queries), strict=True):
        types, expected = duckdb_answer(tables.duckdb, query)
        actual = read_rows(types, printed)
        missing, extra = Counter(expected) - Counter(actual), Counter(actual) - Counter(expected)
        if missing or extra or (re.search(r"LIMIT [^)]+$", query) and actual != expected):
            wrong.append(f"{for_lechwe(query)}\n  missing {list(missing)[:2]}\n  extra {list(extra)[:2]}")
    assert not wrong, f"{len(wrong)} wrong answers in {db.path}:\n" + "\n".join(sorted(wrong, key=len)[:5])
