"""A load is all or nothing under kill -9, and a directory has one writer."""

import random
import subprocess
import time

import pytest

ROWS = 200_000
PARTITIONS = 8
KILLS = 12


def files_of(db):
    return {file for file in (db.path / "store").rglob("*") if file.suffix in (".dat", ".log", ".meta")}


def wait_for_new_file(db, process, before, suffix):
    while process.poll() is None and not any(file.suffix == suffix for file in files_of(db) - before):
        pass


@pytest.mark.parametrize("model", ["DUPLICATE", "PRIMARY"])
def test_a_killed_load_leaves_all_or_nothing(program, db, tmp_path, model):
    db.sql(f"""
        CREATE TABLE t (part INT NOT NULL, id INT NOT NULL, attempt INT NOT NULL, words STRING)
        {model} KEY (part, id)
        PARTITION BY RANGE (part) (START ("0") END ("{PARTITIONS}") EVERY (1))
        DISTRIBUTED BY HASH(id) BUCKETS 2""")
    template = "".join(f"{n % PARTITIONS},{n},@,row {n}\n" for n in range(ROWS))
    file = tmp_path / "rows.csv"

    def start_load(attempt):
        file.write_text(template.replace("@", str(attempt)))
        command = [program, "load", db.path, "t", file, "--header=no"]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def state():
        rows = db.rows("SELECT attempt, count(*), sum(id), count(DISTINCT part) FROM t GROUP BY 1 ORDER BY 1")
        assert {row[1:] for row in rows} == {(str(ROWS), str(sum(range(ROWS))), str(PARTITIONS))}
        return [int(row[0]) for row in rows]

    def after(attempt):
        return [attempt] if model == "PRIMARY" else [*attempts, attempt]

    process = start_load(0)
    began = time.monotonic()
    assert process.wait() == 0
    duration = time.monotonic() - began
    attempts = state()

    dice = random.Random(1)
    for attempt in range(1, KILLS + 1):
        before = files_of(db)
        process = start_load(attempt)
        # Committing is a small part of a load's time, so most kills aim at one of its steps.
        if suffix := [None, ".dat", ".log", ".meta"][attempt % 4]:
            wait_for_new_file(db, process, before, suffix)
        time.sleep(dice.uniform(0, duration / 20 if suffix else duration))
        process.kill()
        status = process.wait()
        assert status in (0, -9)
        found = state()
        assert found == after(attempt) or (found == attempts and status != 0)
        if found == attempts:
            assert files_of(db) == before, "the next writer clears up"
        attempts = found

    assert start_load(KILLS + 1).wait() == 0
    assert state() == after(KILLS + 1)
    assert [file for file in files_of(db) if file.suffix == ".log"] == []


def test_acknowledged_statements_survive_and_a_second_writer_is_refused(program, db):
    command = [program, "sql", db.path, "--format=tsv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        script = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (7); SELECT 'done';"
        print(script, file=holder.stdin, flush=True)
        assert holder.stdout.readline() == "done\n"

        assert f"pid {holder.pid} " in db.error("DROP TABLE t")
        assert f"pid {holder.pid} " in db.load("t", "-", input="id\n8\n", status=1).stderr
        assert db.sql("SELECT id FROM t", "--read-only", "--format=tsv").stdout == "7\n"
        holder.kill()
    assert db.rows("INSERT INTO t VALUES (9); SELECT id FROM t ORDER BY id") == [("7",), ("9",)]
