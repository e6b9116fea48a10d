"""Measures what many single-row commits leave on disk."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import lechwe
from engines import bytes_under
from workload import say

from kv.figures import at_most, print_table
from kv.programs import Dataset, Setup

# They share syncs. One thread would take minutes on a slow disk.
WRITERS = 64
HISTORY_SECONDS = 2
GOAL = 1.2


def measure_small_commits(setup: Setup, commits: int, idle_seconds: float) -> None:
    say(f"Making {commits:,} commits, then idling for {idle_seconds:g} seconds")
    data = Dataset(setup, "lineorder", commits)
    data.load("lechwe")
    loaded = bytes_under(data.directory("lechwe"))
    with lechwe.open(data.directory("lechwe"), read_only=True) as db:
        [(_, definition)] = db.sql("SHOW CREATE TABLE t").fetchall()
        expected = db.sql("SELECT * FROM t ORDER BY 1").fetchall()
        names = [name for name, *_ in db.sql("DESCRIBE t").fetchall()]
    rows = [dict(zip(names, row, strict=True)) for row in expected]
    random.Random(1).shuffle(rows)

    directory = setup.folder / "commits"
    with lechwe.open(directory, memory_bytes=setup.memory_bytes, threads=setup.threads) as db:
        db.sql(definition)
        db.sql(f"ALTER TABLE t SET ('history_max_age_sec' = '{HISTORY_SECONDS}')")
        table = db.table("t")

        def commit_share(writer: int) -> None:
            for row in rows[writer::WRITERS]:
                table.insert(row)

        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(commit_share, range(WRITERS)))
        time.sleep(idle_seconds)
        idle = bytes_under(directory)
        if db.sql("SELECT * FROM t ORDER BY 1").fetchall() != expected:
            raise SystemExit("ANSWERS DIFFER: the committed rows are not the loaded rows")
    closed = bytes_under(directory)

    sizes = {f"Committed, idle for {idle_seconds:g} s and still open": idle, "Then closed": closed}
    lines = [
        [label, f"{size:,}", f"{size / loaded:.2f}", at_most(GOAL, size / loaded)]
        for label, size in sizes.items()
    ]
    heading = ["The whole directory", "Bytes", "Over loaded", "Goal"]
    print_table(
        f"{commits:,} single-row commits", heading, [["Loaded at once", f"{loaded:,}", "", ""], *lines]
    )
