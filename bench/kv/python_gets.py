"""Times gets from Python, beside the sqlite3 module."""

import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import closing

import lechwe

from kv.figures import advantage, at_least, number, print_table
from kv.programs import Dataset

KEYS = 200_000
ROUNDS = 5


def seconds_of(work: Callable[[int], None], turn: int) -> float:
    start = time.perf_counter()
    work(turn)
    return time.perf_counter() - start


def time_gets(data: Dataset) -> list[str]:
    """A line of the table. Requires that Lechwe and SQLite are loaded."""
    keys = data.random_keys(min(KEYS, data.rows * ROUNDS))
    setup = data.setup
    file = data.directory("sqlite").resolve() / "t.sqlite"
    with (
        lechwe.open(data.directory("lechwe"), memory_bytes=setup.memory_bytes, threads=setup.threads) as db,
        closing(sqlite3.connect(f"{file.as_uri()}?vfs=unix-excl", uri=True)) as connection,
    ):
        table = db.table("t")
        cursor = connection.execute(f"PRAGMA cache_size = -{setup.memory_bytes // 4 >> 10}")
        [key_name] = cursor.execute("SELECT name FROM pragma_table_info('t') WHERE pk").fetchone()
        query = f"SELECT * FROM t WHERE {key_name} = ?"
        for key in keys:  # This also warms both.
            row, expected = table.get(key), cursor.execute(query, (key,)).fetchone()
            if row is None or tuple(row.values()) != expected:
                raise SystemExit(f"ANSWERS DIFFER: the row of key {key} is {row}, not {expected}")

        def get_from_lechwe(turn: int) -> None:
            for key in keys[turn::ROUNDS]:
                table.get(key)

        def get_from_sqlite(turn: int) -> None:
            for key in keys[turn::ROUNDS]:
                cursor.execute(query, (key,)).fetchone()

        times = [(seconds_of(get_from_lechwe, n), seconds_of(get_from_sqlite, n)) for n in range(ROUNDS)]
    ours, theirs = (len(keys) / ROUNDS / statistics.median(each) / 1000 for each in zip(*times, strict=True))
    return [data.shape, number(ours), number(theirs), advantage(ours / theirs), at_least(1, ours / theirs)]


def print_gets(lines: list[list[str]]) -> None:
    print_table("Gets from Python", ["Thousands a second", "Lechwe", "sqlite3", "Ratio", "Goal"], lines)
