"""Times the Star Schema Benchmark on a PRIMARY KEY table, before and after a tenth of its rows change."""

import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import lechwe
import pyarrow as pa
from answers import Answer, difference
from engines import connect, copy_text, duckdb_runner
from workload import PROGRAMS, Workload, say

from kv.figures import at_most, print_table
from kv.programs import Setup, copy_of

# The date is in the key because the table is partitioned by it.
KEY = "lo_orderkey, lo_linenumber, lo_orderdate"
IS_CHANGED = "hash(lo_orderkey, lo_linenumber) % 10 = 0"
# Columns that the queries filter on and sum. Values stay in their domains, so as many rows pass.
NEW_VALUES = {
    "lo_quantity": "(lo_quantity + 16) % 50 + 1",
    "lo_discount": "(lo_discount + 3) % 11",
    "lo_revenue": "lo_revenue + 1",
}
BATCH_ROWS = 10_000
ROUNDS = 7
GOAL = 1.3


def load(workload: Workload, directory: Path, setup: Setup) -> None:
    def run(verb: str, *arguments: str | Path) -> None:
        command = [PROGRAMS / "lechwe", verb, directory, f"--threads={setup.threads}", *arguments]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    run("sql", "-e", workload.schema().replace("DUPLICATE KEY(`lo_orderkey`)", f"PRIMARY KEY({KEY})"))
    for table, file in workload.text_files().items():
        run("load", table, file, "--separator", "|")


def ask_duckdb(workload: Workload, threads: int) -> tuple[dict[str, Answer], dict[str, Answer], pa.Table]:
    """The answers before the change and after it, and the changed rows in random order."""
    with connect(":memory:", threads) as connection:
        copy_text(connection, workload)
        run = duckdb_runner(connection)
        before = {name: run(query)[1] for name, query in workload.queries().items()}
        assignments = ", ".join(f"{column} = {value}" for column, value in NEW_VALUES.items())
        connection.execute(f"UPDATE lineorder SET {assignments} WHERE {IS_CHANGED}")
        after = {name: run(query)[1] for name, query in workload.queries().items()}
        rows = connection.sql(f"FROM lineorder WHERE {IS_CHANGED} ORDER BY hash({KEY})").to_arrow_table()
    return before, after, rows


def time_query(databases: list[lechwe.Database], query: str, expected: list[Answer]) -> list[float]:
    """The median milliseconds of each. They take turns, and the first round warms them."""
    times: list[list[float]] = [[] for _ in databases]
    for _ in range(ROUNDS + 1):
        for db, answer, own_times in zip(databases, expected, times, strict=True):
            start = time.perf_counter()
            rows = db.sql(query).fetchall()
            own_times.append((time.perf_counter() - start) * 1000)
            if found := difference(query, answer, Answer([], rows)):
                raise SystemExit(f"ANSWERS DIFFER: {found}, in\n{query}")
    return [statistics.median(own_times[1:]) for own_times in times]


def time_changed_scans(setup: Setup, workload: Workload) -> None:
    say("Loading the Star Schema Benchmark")
    directory = setup.folder / "ssb"
    load(workload, directory, setup)
    before, after, rows = ask_duckdb(workload, setup.threads)

    say(f"Changing {rows.num_rows:,} rows, twice")
    with ExitStack() as stack:
        databases = [
            stack.enter_context(
                lechwe.open(
                    stack.enter_context(copy_of(directory, name)),
                    memory_bytes=setup.memory_bytes,
                    threads=setup.threads,
                    compacts_by_itself=False,
                )
            )
            for name in ["clean", "upserted", "updated"]
        ]
        for batch in rows.to_batches(BATCH_ROWS):
            databases[1].table("lineorder").upsert(batch)
            databases[2].table("lineorder").update(batch.select([*KEY.split(", "), *NEW_VALUES]))
        times = {
            name: time_query(databases, query, [before[name], after[name], after[name]])
            for name, query in workload.queries().items()
        }
    times["**Total**"] = [sum(each) for each in zip(*times.values(), strict=True)]

    lines = [
        [
            name,
            *(f"{each:.1f}" for each in [clean, *changed]),
            *(f"{each / clean:.2f}" for each in changed),
            "",
        ]
        for name, (clean, *changed) in times.items()
    ]
    clean, *changed = times["**Total**"]
    lines[-1][-1] = at_most(GOAL, max(changed) / clean)
    print_table(
        f"SSB at scale {workload.scale:g} with a tenth of the rows changed",
        ["Query (ms)", "Clean", "Upserted", "Updated", "Upserted over clean", "Updated over clean", "Goal"],
        lines,
    )
