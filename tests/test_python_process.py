"""The Python package among threads, signals, forks and the interpreter's exit."""

import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import lechwe
import pytest

ENDLESS = "SELECT sum(a.k * b.k % 7 + c.k * d.k) FROM t a, t b, t c, t d"
PRELUDE = f"""
import atexit, itertools, os, signal, sys, threading, time
import lechwe
ENDLESS = {ENDLESS!r}
db = lechwe.open(sys.argv[1])
db.sql("CREATE TABLE t (k BIGINT, v BIGINT) PRIMARY KEY (k)")
t = db.table("t")
t.insert((k, 0) for k in range(5000))
"""


@pytest.fixture
def run(tmp_path):
    def run_script(script):
        command = [sys.executable, "-Wignore", "-c", PRELUDE + textwrap.dedent(script), tmp_path / "db"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run_script


@pytest.fixture
def table(opened):
    opened.sql("CREATE TABLE t (k BIGINT, v BIGINT) PRIMARY KEY (k)")
    table = opened.table("t")
    table.insert((k, 0) for k in range(5000))
    return table


def test_threads_share_a_database_a_table_and_a_result(opened, table):
    shared = table.scan("k")

    def work(key):
        for count in range(1, 21):
            table.upsert({"k": key, "v": count})
            assert table.get(key) == {"k": key, "v": count}
            assert opened.sql("SELECT v FROM t WHERE k = ?", [key]).fetchall() == [(count,)]
        return list(shared)

    with ThreadPoolExecutor(6) as pool:
        assert sorted(key for rows in pool.map(work, range(6)) for (key,) in rows) == list(range(5000))


def test_a_query_lets_other_threads_run_and_close_stops_it(opened, table):
    def close_soon():
        time.sleep(0.3)
        opened.close()

    closer = threading.Thread(target=close_soon)
    closer.start()
    with pytest.raises((lechwe.CancelledError, lechwe.InvalidError)):
        opened.sql(ENDLESS)
    closer.join()


@pytest.mark.parametrize(
    "call",
    [
        "db.sql(ENDLESS)",
        "db.sql('CREATE TABLE u AS ' + ENDLESS)",
        "db.sql('SELECT a.k FROM t a, t b, t c').fetchall()",
        "for _ in pyarrow.RecordBatchReader.from_stream(db.sql('SELECT a.k FROM t a, t b, t c')): pass",
        "t.upsert(itertools.repeat((1, 0)))",
        "t.upsert(db.sql('SELECT a.k, 1 AS v FROM t a, t b, t c'))",
        "t.upsert(pyarrow.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch)))",
    ],
)
def test_ctrl_c_stops_a_call_and_the_database_goes_on(run, call):
    script = f"""
        import pyarrow
        batch = pyarrow.record_batch({{"k": range(5000), "v": [1] * 5000}})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(db.sql("SELECT count(*), sum(v) FROM t").fetchall(), db.sql("SHOW TABLES").fetchall())
    """
    assert run(script) == "[(5000, 0)] [('t',)]\n"


def test_a_handler_may_use_the_database_and_cancels_only_by_raising(run):
    script = """
        counts = []
        def tick(*_):
            counts.append(db.sql("SELECT 1").fetchall())
            if len(counts) == 3:
                raise TimeoutError
            signal.setitimer(signal.ITIMER_REAL, 0.1)
        signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            db.sql(ENDLESS)
        except TimeoutError:
            print(len(counts))
    """
    assert run(script) == "3\n"


def test_a_forked_child_opens_its_own_and_leaves_the_parents_alone(run):
    script = """
        rows = db.sql("SELECT a.k FROM t a, t b")
        stream = t.scan().__arrow_c_stream__()
        if os.fork() == 0:
            for call in (lambda: t.get(1), lambda: t.delete(1), rows.fetchall, db.now):
                try:
                    call()
                except lechwe.InvalidError as error:
                    print("forked" in str(error), end=" ")
            db.close()
            del db, t, rows, stream
            print(lechwe.open(sys.argv[1], read_only=True).sql("SELECT count(*) FROM t").fetchall())
            sys.exit()
        assert os.wait()[1] == 0
        t.delete(1)
        assert rows.fetchone()
    """
    assert run(script) == "True True True True [(5000,)]\n"


def test_a_child_does_not_keep_a_closed_directory_locked(run):
    script = """
        reading, writing = os.pipe()
        if os.fork() == 0:
            os.close(writing)
            os.read(reading, 1)
            os._exit(0)
        db.close()
        print(lechwe.open(sys.argv[1]).table("t").get(1))
    """
    assert run(script) == "{'k': 1, 'v': 0}\n"


def test_exit_with_work_under_way(run, db):
    script = """
        def forever(call):
            def repeat():
                while True:
                    call()
            threading.Thread(target=repeat, daemon=True).start()
        def slowly(item):
            while True:
                time.sleep(0.001)
                yield item
        forever(lambda: t.get(1))
        forever(lambda: t.upsert((1, 0)))
        forever(lambda: t.upsert(slowly((1, 0))))
        forever(lambda: t.scan().fetchall())
        forever(lambda: db.sql(ENDLESS))
        unread = db.sql("SELECT a.k FROM t a, t b")
        atexit.register(t.upsert, (2, 7))
        time.sleep(0.3)
    """
    assert run(script) == ""
    assert db.rows("SELECT sum(v) FROM t") == [("7",)]


def test_exit_while_a_write_waits_for_its_stream(run, db):
    script = """
        import pyarrow
        started = threading.Event()
        def stalled():
            started.set()
            yield threading.Event().wait()
        reader = pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"k": pyarrow.int64()}), stalled())
        threading.Thread(target=t.upsert, args=(reader,), daemon=True).start()
        started.wait()
    """
    assert run(script) == ""
    assert db.rows("SELECT count(*) FROM t") == [("5000",)]
