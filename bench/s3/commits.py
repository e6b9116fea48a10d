"""Times single-row commits, and counts the requests that they and the idle time after them cost."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import lechwe
from kv.figures import at_most, number, print_table
from workload import say

from s3.store import Store

RATE = 1000
WRITERS = 8
LATENCY_GOAL = 1.2
TABLE = """CREATE TABLE t (k BIGINT NOT NULL, amount BIGINT, note STRING)
           PRIMARY KEY (k) DISTRIBUTED BY HASH (k) BUCKETS 8"""


def row_of(turn: int) -> dict[str, object]:
    """Keys are scattered, so that each must be looked for in whatever has been flushed."""
    return {"k": turn * 2654435761 % 2**32, "amount": turn, "note": f"commit {turn}"}


def commit(db: lechwe.Database, count: int) -> list[float]:
    """Returns the rate that was reached, and the median and 99th percentile of the milliseconds."""
    table = db.table("t")
    start = time.perf_counter()

    def commit_share(writer: int) -> list[float]:
        times = []
        for turn in range(writer, count, WRITERS):
            row = row_of(turn)
            time.sleep(max(0, start + turn / RATE - time.perf_counter()))
            began = time.perf_counter()
            table.insert(row)
            times.append((time.perf_counter() - began) * 1000)
        return times

    with ThreadPoolExecutor(WRITERS) as pool:
        times = [each for share in pool.map(commit_share, range(WRITERS)) for each in share]
    rate = count / (time.perf_counter() - start)
    return [rate, statistics.median(times), statistics.quantiles(times, n=100)[-1]]


@contextmanager
def time_commits(
    store: Store, scratch: Path, threads: int, seconds: float, settle: float, idle: float
) -> Iterator[None]:
    """Commits on entry. The database then idles, and the figures are printed on exit."""
    count = max(100, round(seconds * RATE))
    volume = store.url(scratch.name)
    say(f"Making {count // 3:,} commits to a directory, and {count:,} to a bucket")
    with lechwe.open(scratch / "local commits", threads=threads) as db:
        db.sql(TABLE)
        local = commit(db, count // 3)
    with lechwe.open(scratch / "commits", volume=volume, threads=threads) as db:
        db.sql(TABLE)
        store.take_requests()
        remote = commit(db, count)
        settled = time.perf_counter() + settle
        yield
        time.sleep(max(0, settled + idle - time.perf_counter()))
        idled = time.perf_counter() - settled
        requests = store.take_requests()

    store.use()
    with lechwe.open(volume, read_only=True) as reader:
        found = reader.sql("SELECT * FROM t ORDER BY amount").fetchall()
    if found != [tuple(row_of(turn).values()) for turn in range(count)]:
        raise SystemExit("ANSWERS DIFFER: the bucket does not hold the rows that were committed")

    late = sum(request.began >= settled for request in requests)
    puts = sum(request.began < settled and request.kind == "put" for request in requests)
    ratio, share = remote[1] / local[1], puts * 1000 / count
    lines = [
        ["Commits a second", number(local[0]), number(remote[0]), "", ""],
        ["Median (ms)", number(local[1]), number(remote[1]), f"{ratio:.2f}", at_most(LATENCY_GOAL, ratio)],
        ["99th percentile (ms)", number(local[2]), number(remote[2]), f"{remote[2] / local[2]:.2f}", ""],
        ["PUTs for 1,000 commits", "", number(share), "", at_most(1, share)],
        ["Other requests, in all", "", str(len(requests) - late - puts), "", ""],
        [f"Requests in {idled:.0f} idle seconds", "", str(late), "", at_most(0, late)],
    ]
    print_table(
        f"{count:,} single-row commits into 8 tablets", ["", "Directory", "Bucket", "Ratio", "Goal"], lines
    )
