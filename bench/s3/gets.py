"""Counts the round trips of a get that finds nothing cached but the tablet's metadata."""

import random
import statistics
import time
from pathlib import Path

import lechwe
from kv.figures import at_most, number, print_table
from workload import say

from s3.store import Store, round_trips

GOAL = 3
GETS = 9
NUMBERS = 12


def count_round_trips(store: Store, scratch: Path, rows: int) -> None:
    say(f"Loading {rows:,} rows for cold gets")
    volume = store.url(scratch.name)
    keys = random.Random(1).sample(range(rows), GETS)
    values = [f"k * {2654435761 + 2 * n} % {1000003 + n} AS n{n}" for n in range(NUMBERS)]
    with lechwe.open(scratch / "gets", volume=volume) as db:
        db.sql(
            "CREATE TABLE t PRIMARY KEY (k) DISTRIBUTED BY HASH (k) BUCKETS 1 AS "
            f"SELECT k, {', '.join(values)}, md5(CAST(k AS STRING)) AS code, concat('kind ', k % 50) AS kind "
            f"FROM range({rows}) r(k)"
        )
        expected = {key: db.sql(f"SELECT * FROM t WHERE k + 0 = {key}").fetchall() for key in keys}

    store.take_requests()
    figures = []
    for key in keys:
        with lechwe.open(volume, read_only=True) as reader:
            table = reader.table("t")
            reader.sql("SHOW PARTITIONS FROM t").fetchall()  # It loads the metadata.
            if any(request.path.endswith(".dat") for request in store.take_requests()):
                raise SystemExit("The get would not be cold: a segment has been read")
            start = time.perf_counter()
            row = table.get(key)
            milliseconds = (time.perf_counter() - start) * 1000
        if row is None or [tuple(row.values())] != expected[key]:
            raise SystemExit(f"ANSWERS DIFFER: the get of {key} gave {row}")
        requests = store.take_requests()
        kilobytes = sum(request.reply_bytes for request in requests) / 1000
        figures.append((round_trips(requests), len(requests), kilobytes, milliseconds))

    labels = ["Round trips in sequence", "Requests", "Read (kB)", "Time (ms)"]
    goals = [at_most(GOAL, max(figures)[0]), "", "", ""]
    lines = [
        [label, number(statistics.median(each)), number(max(each)), goal]
        for label, each, goal in zip(labels, zip(*figures, strict=True), goals, strict=True)
    ]
    print_table(
        f"A cold get of {NUMBERS + 3} columns, among {rows:,} rows", ["", "Median", "Most", "Goal"], lines
    )
