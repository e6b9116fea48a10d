"""Databases in real buckets: readers, takeover, fencing, outages, secrets and vacuum."""

import os
import shutil
import signal
import stat
import subprocess
import threading
import time
from contextlib import suppress

import lechwe as library
import pytest

TABLE = "CREATE TABLE t (id INT, n BIGINT) PRIMARY KEY (id) DISTRIBUTED BY HASH(id) BUCKETS 4"
NO_GRACE = 'ALTER STORAGE VOLUME builtin_storage_volume SET ("vacuum_grace_sec" = "0")'
DURABLE = "SET durability = 'bucket'"
TOTAL = "SELECT count(*), sum(n) FROM t"
HEAD = "db/lechwe.head"


def fill(rows):
    return f"INSERT INTO t SELECT i, 1 FROM generate_series(1, {rows}) AS s(i); ALTER TABLE t FLUSH"


class Writer:
    """A `lechwe sql` that stays open."""

    def __init__(self, command):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def run(self, script):
        print(f"{script}; SHOW DATABASES LIKE 'default';", file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "default\n", self.process.stderr.read()

    def fail(self, script):
        """The message of a last script, which must not run to its end."""
        output, errors = self.process.communicate(f"{script}; SHOW DATABASES;", timeout=120)
        assert (self.process.returncode, output) == (1, ""), errors
        return errors

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def volume(bucket):
    return f"{bucket.url}/db"


@pytest.fixture
def sql(lechwe):
    """Gives what a script prints, or the message of one that must fail."""

    def run(place, script, *options, status=0):
        result = lechwe("sql", place, "--format=tsv", *options, input=script, status=status)
        return result.stderr if status else result.stdout

    return run


@pytest.fixture
def writer(program, tmp_path, volume):
    """Has a table of 100 rows in the bucket, and its directory in tmp_path / "old"."""
    writer = Writer([program, "sql", tmp_path / "old", "--format=tsv", "--volume", volume])
    with writer.process:
        try:
            writer.run(f"{TABLE}; {DURABLE}; {fill(100)}; SET durability = 'log'")
            yield writer
        finally:
            writer.kill()


def contents(bucket):
    return {key: bucket.get(key) for key in bucket.objects()}


def test_a_closed_database_is_read_checked_and_taken_over(sql, lechwe, tmp_path, bucket, volume):
    script = f"{TABLE}; {fill(100)}; INSERT INTO t VALUES (0, 5); CREATE VIEW v AS {TOTAL}"
    sql(tmp_path / "old", script, "--volume", volume)
    assert "No faults" in lechwe("check", tmp_path / "old").stdout
    shutil.rmtree(tmp_path / "old")

    bucket.proxy.requests.clear()
    assert sql(volume, "SELECT * FROM v", "--read-only") == "101\t105\n"
    assert "reading only" in sql(volume, "DELETE FROM t WHERE id = 1", "--read-only", status=1)
    assert "No faults" in lechwe("check", volume).stdout
    assert set(bucket.proxy.counts()) <= {"get", "list"}

    assert (
        sql(tmp_path / "new", "DELETE FROM t WHERE id = 0; SELECT * FROM v", "--volume", volume)
        == "100\t100\n"
    )
    assert sql(tmp_path / "new", TOTAL) == "100\t100\n"

    segment = next(key for key in bucket.objects() if key.endswith(".dat"))
    bucket.delete(segment)
    for place in [volume, tmp_path / "new"]:
        assert segment in lechwe("check", place, status=1).stdout


def test_wrong_places_are_named(sql, tmp_path, bucket, volume):
    assert volume in sql(volume, "", "--read-only", status=1)
    assert f"{bucket.name}-missing" in sql(tmp_path / "a", "", "--volume", f"{bucket.url}-missing", status=1)
    assert "gs://" in sql(tmp_path / "b", "", "--volume", "gs://bucket", status=1)
    sql(tmp_path / "local", TABLE)
    assert volume in sql(tmp_path / "local", "", "--volume", volume, status=1)
    assert bucket.objects() == {}


def test_a_reader_beside_a_writer_sees_a_consistent_cut(tmp_path, volume):
    """Each statement moves amounts between tablets. The log's table is written after each."""
    stop = threading.Event()

    def transfer():
        step = 0
        while not stop.is_set():
            step += 1
            db.sql("UPDATE t SET n = n + IF(id % 2 = 0, id, -id - 1)")
            db.table("steps").insert({"step": step})
            db.sql(["ALTER TABLE t FLUSH", "ALTER TABLE t COMPACT", "VACUUM"][step % 3])

    with library.open(tmp_path / "db", volume=volume) as db:
        for statement in [DURABLE, TABLE, *fill(100).split(";"), "CREATE TABLE steps (step INT PRIMARY KEY)"]:
            db.sql(statement)
        thread = threading.Thread(target=transfer)
        thread.start()
        seen = set()
        try:
            while len(seen) < 6 and thread.is_alive():
                with library.open(volume, read_only=True) as reader:
                    assert reader.sql(TOTAL).fetchall() == [(100, 100)]
                    moves = (reader.table("t").get(2)["n"] - 1) // 2
                    [(steps,)] = reader.sql("SELECT count(*) FROM steps").fetchall()
                    assert moves - steps in (0, 1)
                    seen.add(moves)
        finally:
            stop.set()
            thread.join()
    assert len(seen) == 6


def test_takeover_after_a_kill_needs_the_flag(sql, writer, tmp_path, bucket, volume):
    writer.run(
        f"{DURABLE}; INSERT INTO t VALUES (0, 5); SET durability = 'log'; INSERT INTO t VALUES (-1, 0)"
    )
    writer.kill()
    shutil.rmtree(tmp_path / "old")
    before = contents(bucket)
    refusal = sql(tmp_path / "new", TOTAL, "--volume", volume, status=1)
    assert "--force-takeover" in refusal and "changes made after" in refusal
    assert contents(bucket) == before
    query = "SELECT sum(n) FROM t"
    assert sql(tmp_path / "new", query, "--volume", volume, "--force-takeover") == "105\n"
    assert sql(tmp_path / "newer", query, "--volume", volume) == "105\n"


def test_other_volumes_come_back_after_a_takeover(sql, writer, tmp_path, bucket, volume):
    create = f"CREATE STORAGE VOLUME v TYPE = S3 LOCATIONS = ('{bucket.url}/other')"
    table = 'CREATE TABLE u (a INT) PROPERTIES ("storage_volume" = "v", "durability" = "bucket")'
    writer.run(f"{create}; {table}; INSERT INTO u VALUES (7)")
    writer.kill()
    assert sql(f"{bucket.url}/other", "SHOW TABLES", "--read-only") == "u\n"
    new = tmp_path / "new"
    assert sql(new, "SHOW TABLES", "--volume", volume, "--force-takeover") == "t\n"
    assert "force_takeover" in sql(new, create, status=1)
    assert sql(new, f'{create} PROPERTIES ("force_takeover" = "true"); SELECT * FROM u') == "7\n"


def test_a_killed_writer_recovers_from_its_own_directory(sql, writer, tmp_path, volume):
    writer.run("INSERT INTO t VALUES (0, 5)")
    writer.kill()
    assert sql(tmp_path / "old", TOTAL) == sql(volume, TOTAL, "--read-only") == "101\t105\n"


@pytest.mark.parametrize("chosen_by", ["table", "session"])
def test_durable_writes_by_key_are_in_the_bucket(tmp_path, volume, chosen_by):
    with library.open(tmp_path / "db", volume=volume) as db:
        db.sql(TABLE)
        db.sql(DURABLE if chosen_by == "session" else 'ALTER TABLE t SET ("durability" = "bucket")')
        for write, total in [
            (lambda: db.table("t").insert({"id": 1, "n": 5}), 5),
            (lambda: db.table("t").upsert(db.sql("SELECT 2 AS id, 6 AS n")), 11),
            (lambda: db.sql("DELETE FROM t WHERE id = 1"), 6),
        ]:
            write()
            with library.open(volume, read_only=True) as reader:
                assert reader.sql("SELECT sum(n) FROM t").fetchall() == [(total,)]


def test_a_deposed_writer_stops_acknowledging(sql, tmp_path, volume):
    old = library.open(tmp_path / "old", volume=volume)
    for statement in [DURABLE, TABLE, "INSERT INTO t VALUES (1, 1)"]:
        old.sql(statement)
    sql(tmp_path / "new", "INSERT INTO t VALUES (2, 10)", "--volume", volume, "--force-takeover")
    with pytest.raises(library.Error, match="taken it over"):
        old.sql("INSERT INTO t VALUES (3, 100)")
    old.sql("SET durability = 'log'")
    with pytest.raises(library.Error, match="taken it over"):
        old.table("t").insert({"id": 4, "n": 1000})
    with suppress(library.Error):
        old.close()
    assert volume in sql(tmp_path / "old", "DROP TABLE t FORCE", status=1)
    assert sql(volume, TOTAL, "--read-only") == "2\t11\n"


def test_a_paused_writer_that_wakes_after_a_vacuum_does_no_harm(
    sql, lechwe, writer, tmp_path, bucket, volume
):
    writer.run(f"{DURABLE}; {NO_GRACE}; SET durability = 'log'")
    writer.process.send_signal(signal.SIGSTOP)
    old_segments = {key for key in bucket.objects() if key.endswith(".dat")}
    script = "UPDATE t SET n = 2 WHERE id > 0; ALTER TABLE t COMPACT; VACUUM"
    forget = 'ALTER TABLE t SET ("history_max_age_sec" = "0")'
    sql(tmp_path / "new", f"{forget}; {script}", "--volume", volume, "--force-takeover")
    sql(tmp_path / "new", "VACUUM")
    before = contents(bucket)
    assert old_segments and not old_segments & set(before)

    writer.process.send_signal(signal.SIGCONT)
    assert "taken it over" in writer.fail(
        "INSERT INTO t VALUES (0, 7); ALTER TABLE t FLUSH; DROP TABLE t FORCE; VACUUM"
    )
    assert before.items() <= contents(bucket).items()
    script = f"INSERT INTO t VALUES (0, 1); ALTER TABLE t FLUSH; VACUUM; {TOTAL}"
    assert sql(tmp_path / "new", script) == sql(volume, TOTAL, "--read-only") == "101\t201\n"
    assert "No faults" in lechwe("check", volume).stdout


def test_a_copied_directory_cannot_damage_the_bucket(sql, tmp_path, bucket, volume):
    sql(tmp_path / "db", f"{TABLE}; {NO_GRACE}; {fill(100)}", "--volume", volume)
    shutil.copytree(tmp_path / "db", tmp_path / "copy")
    sql(tmp_path / "db", fill(200))
    before = contents(bucket)
    assert volume in sql(tmp_path / "copy", "DROP TABLE t FORCE; VACUUM", status=1)
    assert contents(bucket) == before
    assert sql(tmp_path / "db", TOTAL) == "200\t200\n"


def test_an_outage_stops_only_what_needs_the_bucket(tmp_path, bucket, volume):
    with library.open(tmp_path / "db", volume=volume) as db:
        for statement in [TABLE, *fill(100).split(";")]:
            db.sql(statement)
        with bucket.proxy.outage():
            db.table("t").update({"id": 1, "n": 2})
            db.sql("INSERT INTO t VALUES (0, 5)")
            assert db.sql(TOTAL).fetchall() == [(101, 106)]
            with pytest.raises(library.DiskError, match=bucket.name):
                db.sql("ALTER TABLE t FLUSH")
            db.sql(DURABLE)
            with pytest.raises(library.DiskError, match="may not be in the bucket"):
                db.sql("INSERT INTO t VALUES (-1, 10)")

        deadline = time.monotonic() + 120
        while True:
            try:
                db.sql("ALTER TABLE t FLUSH")
                break
            except library.DiskError:
                assert time.monotonic() < deadline
                time.sleep(0.1)
        with library.open(volume, read_only=True) as reader:
            assert reader.sql(TOTAL).fetchall() == [(102, 116)]


def test_usage_and_requests_are_what_the_store_sees(tmp_path, bucket, volume):
    with library.open(tmp_path / "db", volume=volume, disk_cache_bytes=0) as db:
        [before] = db.sql("SHOW STORAGE REQUESTS WHERE Volume = 'builtin_storage_volume'")
        bucket.proxy.requests.clear()
        for statement in [DURABLE, NO_GRACE, TABLE, *fill(100).split(";")]:
            db.sql(statement)
        [usage] = db.sql("SHOW STORAGE USAGE WHERE TableName = 't'")
        assert usage[5] > 0
        assert sum(usage[5:]) == sum(size for key, size in bucket.objects().items() if key != HEAD)
        db.sql("DROP TABLE t FORCE")
        db.sql("VACUUM")
        [after] = db.sql("SHOW STORAGE REQUESTS")
        seen = bucket.proxy.counts()
    for column, kind in enumerate(["get", "put", "list", "delete"], start=1):
        assert after[column] - before[column] == seen[kind]
    assert seen["put"] and seen["list"] and seen["delete"]


def test_secrets_stay_in_their_file(lechwe, sql, tmp_path, bucket, volume, monkeypatch):
    keys = [os.environ[name] for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]]
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    create = f"CREATE STORAGE VOLUME v TYPE = S3 LOCATIONS = ('{volume}') PROPERTIES ({bucket.properties})"
    old = tmp_path / "old"
    shown = [
        sql(old, create.replace(keys[1], keys[1] + "0"), status=1),
        sql(old, create.replace("secret_key", "secert_key"), status=1),
        sql(old, create.replace("secret_key", f"secret_key={keys[1]}"), status=1),
        sql(old, create.replace('secret_key" =', "secret_key ="), status=1),
        sql(old, f'{create}; {TABLE} PROPERTIES ("storage_volume" = "v"); {fill(100)}'),
        sql(old, f'ALTER STORAGE VOLUME v SET ("aws.s3.secret_key" = "{keys[1]}0")', status=1),
        sql(old, "DESC STORAGE VOLUME v; SHOW CREATE TABLE t; SHOW STORAGE USAGE; SHOW PROC '/dbs/default'"),
        lechwe("check", old).stdout,
    ]
    assert '"aws.s3.secret_key":"******"' in shown[-2]
    stored = [path.read_bytes() for path in old.rglob("*") if path.is_file() and path.name != "credentials"]
    for text in [*map(str.encode, shown), *stored, *contents(bucket).values()]:
        assert not any(key[:12].encode() in text for key in keys)
    assert stat.S_IMODE((old / "credentials").stat().st_mode) == 0o600

    assert "holds another database" in sql(tmp_path / "new", create, status=1)


def test_forced_drops_leave_only_the_head_and_what_is_not_ours(sql, tmp_path, bucket, volume):
    db = tmp_path / "db"
    sql(db, f"{NO_GRACE}; {TABLE}; {fill(100)}", "--volume", volume)
    segment = next(key for key in bucket.objects() if key.endswith(".dat"))
    foreign = {"notes.txt", "db/notes.txt", "db2/lechwe.head", f"{segment}.bak", f"db/other/{segment[3:]}"}
    for key in foreign:
        bucket.put(key, b"not Lechwe's")
    assert sql(db, f"DROP TABLE t; VACUUM; RECOVER TABLE t; {TOTAL}", "--disk-cache=0") == "100\t100\n"
    sql(db, "DROP TABLE t FORCE; VACUUM")
    assert set(bucket.objects()) == foreign | {HEAD}


def test_a_directory_keeps_other_peoples_files_when_a_table_goes(sql, tmp_path):
    sql(tmp_path / "db", f"{TABLE}; {fill(100)}")
    segment = next((tmp_path / "db").rglob("*.dat"))
    copy = shutil.copy(segment, segment.with_suffix(".copy"))
    sql(tmp_path / "db", "DROP TABLE t FORCE; VACUUM")
    assert [file for file in segment.parents[2].rglob("*") if file.is_file()] == [copy]
