"""A directory written in any released format opens, whole. The directories under formats/ never change."""

import shutil

from conftest import ROOT, Database

CONTENTS = """
    SELECT * FROM every ORDER BY id;
    SELECT * FROM other.events ORDER BY n;
    SELECT id FROM every WHERE id = 500;
    SHOW CREATE TABLE every;
"""

LIVE_CONTENTS = """
    SELECT * FROM items ORDER BY id;
    SELECT * FROM totals ORDER BY city;
    SELECT * FROM events ORDER BY n;
    SELECT * FROM large ORDER BY city;
    SELECT * FROM named ORDER BY id;
    SHOW CREATE TABLE items;
    SHOW CREATE TABLE totals;
"""


def open_earlier(name, lechwe, db, tmp_path):
    """A copy of that directory. `db` is made by the same statements."""
    folder = ROOT / "tests/formats" / name
    db.sql((folder / "make.sql").read_text())
    earlier = Database(shutil.copytree(folder / "db", tmp_path / "earlier"))
    assert lechwe("check", earlier.path).stdout.endswith("No faults.\n")
    return earlier


def test_loaded_tables_behave_like_new_ones(lechwe, db, tmp_path):
    earlier = open_earlier("1", lechwe, db, tmp_path)
    assert len(db.rows(CONTENTS)) == 911
    assert earlier.rows(CONTENTS) == db.rows(CONTENTS)

    # Finding the rows to replace needs the stored buckets, key indexes and Bloom filters.
    change = "INSERT INTO every (id, l) SELECT range * 7, 'again' FROM range(200);"
    assert earlier.rows(change + CONTENTS) == db.rows(change + CONTENTS)


def test_live_tables_and_their_history_behave_like_new_ones(lechwe, db, tmp_path):
    earlier = open_earlier("1-live", lechwe, db, tmp_path)
    described = {
        file.suffix: lechwe("inspect", file).stdout
        for file in sorted(earlier.path.rglob("*.*"))
        if file.is_file()
    }
    assert set(described) == {".checkpoint", ".dat", ".log", ".meta", ".redo", ".undo", ".wal"}
    assert "Deleted from the segment" in described[".log"]
    assert described[".wal"].endswith("CommitLoad 'default.events'\nEvery checksum matches.\n")

    def history(database):
        query = "SELECT * FROM items FOR TIMESTAMP AS OF '{}' ORDER BY id"
        times = database.rows("SELECT time FROM marks ORDER BY step")
        return [database.rows(query.format(time)) for (time,) in times]

    assert earlier.rows(LIVE_CONTENTS) == db.rows(LIVE_CONTENTS)
    past = history(db)
    assert [len(rows) for rows in past] == [6, 6, 5, 6]
    assert history(earlier) == past

    change = "INSERT INTO items (name) VALUES ('next'); ALTER TABLE items COMPACT;"
    assert earlier.rows(change + LIVE_CONTENTS) == db.rows(change + LIVE_CONTENTS)
    assert history(earlier) == past


def test_a_bucket_opens_by_itself_with_its_directory_and_for_a_takeover(lechwe, bucket, tmp_path):
    folder = ROOT / "tests/formats/1-bucket"
    location = "s3://formats/db"  # The directory names it.
    bucket.minio.request("PUT", "formats")
    for file in (folder / "bucket").rglob("*.*"):
        key = file.relative_to(folder / "bucket")
        bucket.minio.request("PUT", f"formats/{key}", body=file.read_bytes())
    assert "closed and tidy" in lechwe("inspect", folder / "bucket/db/lechwe.head").stdout
    assert lechwe("check", location).stdout.endswith("No faults.\n")

    def run(place, script, *options):
        return lechwe("sql", place, "--format=tsv", *options, input=script).stdout

    dropped = [
        line.split("\t")[2:4] for line in run(location, "SHOW RECYCLE BIN", "--read-only").splitlines()
    ]
    assert dropped == [["items", "high"], ["gone", "NULL"]]
    contents = "SELECT * FROM names ORDER BY 1; SELECT count(*) FROM untouched"
    earlier = shutil.copytree(folder / "db", tmp_path / "earlier")
    for place, options in [
        (location, ["--read-only"]),
        (earlier, []),
        (tmp_path / "new", ["--volume", location]),
    ]:
        assert run(place, contents, *options) == "filed\nonly in the head\n0\n"
