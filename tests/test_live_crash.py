"""Small changes and upkeep lose nothing under kill -9, and can be read and checked from outside."""

import random
import subprocess
import time

import pytest

KEYS = 40
KILLS = 8
READ = "SELECT id, sum(n) FROM t GROUP BY id"


def create(db, model):
    db.sql(f"""
        CREATE TABLE t (id INT NOT NULL, n BIGINT {"SUM" if model == "AGGREGATE" else ""}) {model} KEY (id)
        PARTITION BY RANGE (id) (START ("0") END ("{KEYS}") EVERY ({KEYS // 2}))
        DISTRIBUTED BY HASH(id) BUCKETS 2 PROPERTIES ("history_max_age_sec" = "1")""")


def random_step(dice, model, rows):
    """A statement, and each id's sum after it."""
    rows = dict(rows)
    kind = dice.randrange(20)
    third = dice.randrange(3)
    if kind < 4:
        return ["ALTER TABLE t FLUSH", "ALTER TABLE t FLUSH", "ALTER TABLE t COMPACT", "VACUUM"][kind], rows
    if kind == 4:
        return f"DELETE FROM t WHERE id % 3 = {third}", {id: n for id, n in rows.items() if id % 3 != third}
    if kind < 8 and model != "AGGREGATE":
        changed = {id: -n for id, n in rows.items() if id % 3 == third}
        return f"UPDATE t SET n = -n WHERE id % 3 = {third}", rows | changed
    given = {id: dice.randrange(10**6) for id in dice.sample(range(KEYS), 6)}
    values = ", ".join(map(str, given.items()))
    if kind == 8:
        return f"INSERT OVERWRITE t VALUES {values}", given
    for id, n in given.items():
        rows[id] = n if model == "PRIMARY" else rows.get(id, 0) + n
    return f"INSERT INTO t VALUES {values}", rows


def random_script(dice, model, rows, steps):
    """Statements that print how many are done, and the table after each number of them."""
    script, states = "", [rows]
    for step in range(1, steps + 1):
        statement, rows = random_step(dice, model, rows)
        script += f"{statement}; SELECT {step};\n"
        states.append(rows)
    return script, states


def start_writer(program, db):
    command = [program, "sql", db.path, "--format=tsv"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def read(db, *options):
    lines = db.sql(READ, "--format=tsv", *options).stdout.splitlines()
    return dict(map(int, line.split("\t")) for line in lines)


@pytest.mark.parametrize("model", ["PRIMARY", "AGGREGATE", "DUPLICATE"])
def test_kills_lose_nothing_acknowledged_and_leave_nothing_behind(program, lechwe, db, model):
    create(db, model)
    dice = random.Random(model)
    rows = {}
    for _ in range(KILLS):
        script, states = random_script(dice, model, rows, 60)
        with start_writer(program, db) as writer:
            print(script, file=writer.stdin, flush=True)
            printed = [writer.stdout.readline() for _ in range(dice.randrange(25))]
            time.sleep(dice.uniform(0, 0.01))
            writer.kill()
            assert writer.wait() == -9
            done = len(printed + writer.stdout.readlines())
        assert lechwe("check", db.path).stdout.endswith("No faults.\n")
        assert read(db, "--read-only") in states[done : done + 2]
        rows = read(db)
        assert rows in states[done : done + 2]
        assert "Unreferenced: 0 bytes" in lechwe("check", db.path).stdout


@pytest.mark.parametrize("model", ["PRIMARY", "DUPLICATE"])
def test_a_reader_beside_a_writer_sees_all_that_was_acknowledged(program, lechwe, db, model):
    create(db, model)
    dice = random.Random(model)
    rows = {}
    with start_writer(program, db) as writer:
        for _ in range(8):
            script, states = random_script(dice, model, rows, 30)
            print(script, file=writer.stdin, flush=True)
            done = dice.randrange(1, 30)
            assert [writer.stdout.readline() for _ in range(done)][-1] == f"{done}\n"
            with subprocess.Popen([program, "check", db.path], stdout=subprocess.DEVNULL) as check:
                assert read(db, "--read-only") in states[done:]
            assert check.returncode == 0
            assert "30\n" in iter(writer.stdout.readline, "")
            rows = states[-1]
        assert read(db, "--read-only") == rows
    assert writer.returncode == 0
    assert "Unreferenced: 0 bytes" in lechwe("check", db.path).stdout


def test_a_reader_keeps_its_files_while_the_writer_replaces_them(program, lechwe, db):
    create(db, "PRIMARY")
    db.sql("INSERT INTO t VALUES (1, 10), (30, 20); ALTER TABLE t FLUSH")
    command = [program, "sql", db.path, "--format=tsv", "--read-only"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        print("SELECT 'open';", file=reader.stdin, flush=True)
        assert reader.stdout.readline() == "open\n"
        db.sql("UPDATE t SET n = 0 WHERE id > 0; ALTER TABLE t COMPACT; DROP TABLE t FORCE")
        db.sql("VACUUM")
        assert "Unreferenced: 0 bytes" not in lechwe("check", db.path).stdout
        assert reader.communicate("SELECT sum(n) FROM t;")[0] == "30\n"
    db.sql("SELECT 1")
    assert "Unreferenced: 0 bytes" in lechwe("check", db.path).stdout
