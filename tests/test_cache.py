"""The disk cache and cold reads, against a real store."""

import shutil

import lechwe
import pytest

ROWS = 300_000
TOTAL = "SELECT count(*), sum(n), max(code) FROM t WHERE n >= 0"


def rows_of(db, query):
    return db.sql(query).fetchall()


def data_gets(bucket):
    """Since the last call."""
    gets = [each for each in bucket.proxy.requests if each.kind == "get" and "/data/" in each.path]
    bucket.proxy.requests.clear()
    return len(gets)


@pytest.fixture
def total(tmp_path, bucket):
    """Makes a database in the bucket, and gives its answer to TOTAL."""
    with lechwe.open(tmp_path / "db", volume=f"{bucket.url}/db") as db:
        db.sql(
            "CREATE TABLE t PRIMARY KEY (k) DISTRIBUTED BY HASH (k) BUCKETS 2 AS "
            f"SELECT k, k * 2654435761 % 1000003 AS n, md5(CAST(k AS STRING)) AS code FROM range({ROWS}) r(k)"
        )
        db.sql("ALTER TABLE t FLUSH")
        return rows_of(db, TOTAL)


def test_the_cache_outlasts_a_restart_and_its_damage_is_a_miss(tmp_path, bucket, total):
    def gets_after_restart():
        with lechwe.open(tmp_path / "db") as db:
            assert rows_of(db, TOTAL) == total
            assert db.table("t").get(7)["n"] == 7 * 2654435761 % 1000003
        return data_gets(bucket)

    assert gets_after_restart() == 0
    for file in (tmp_path / "db" / "cache").iterdir():
        file.write_bytes(bytes(file.stat().st_size))
    assert 0 < gets_after_restart() < 40
    assert gets_after_restart() == 0


def test_cache_select_warms_what_it_names(tmp_path, bucket, total):
    shutil.rmtree(tmp_path / "db" / "cache")
    with lechwe.open(tmp_path / "db") as db:
        [(found, fetched, _, _)] = rows_of(db, "CACHE SELECT n FROM t")
        assert (found, fetched[-2:]) == ("0B", "MB")
    data_gets(bucket)
    with lechwe.open(tmp_path / "db") as db:
        assert rows_of(db, "SELECT sum(n) FROM t") == [(total[0][1],)]
        db.table("t").upsert([{"k": 5, "n": -1, "code": ""}])
        assert rows_of(db, "SELECT count(*) FROM t WHERE n >= 0") == [(ROWS - 1,)]
        assert data_gets(bucket) == 0
        rows_of(db, TOTAL)
        assert data_gets(bucket) > 0


def test_a_small_cache_and_a_reader_with_none_give_the_same_rows(tmp_path, bucket, total):
    with lechwe.open(tmp_path / "db", disk_cache_bytes=3 << 20) as db:
        assert rows_of(db, TOTAL) == total
        assert 0 < sum(file.stat().st_size for file in (tmp_path / "db" / "cache").iterdir()) <= 3 << 20
    with lechwe.open(f"{bucket.url}/db", read_only=True) as reader:
        assert rows_of(reader, TOTAL) == total
        data_gets(bucket)
        assert rows_of(reader, TOTAL) == total
        assert data_gets(bucket) == 0
        with pytest.raises(lechwe.Error, match="there is no disk cache"):
            rows_of(reader, "CACHE SELECT * FROM t")
