"""What is exported loads back as the same rows."""

import duckdb
import pytest

EVERY_TYPE = r"""
CREATE TABLE t (id INT, a BOOLEAN, b TINYINT, c SMALLINT, d BIGINT, e LARGEINT, f FLOAT, g DOUBLE,
                h DECIMAL(38, 10), i DATE, j DATETIME, k CHAR(5), l STRING, m VARBINARY);
INSERT INTO t VALUES
  (1, TRUE, -128, -32768, -9223372036854775808, -170141183460469231731687303715884105728, '-inf', 'nan',
   -9999999999999999999999999999.9999999999, '0000-01-01', '0000-01-01 00:00:00.000001', ' a ',
   'a\r\nb"c",\t;|', x'00ff5c783431'),
  (2, FALSE, 127, 32767, 9223372036854775807, 170141183460469231731687303715884105727, 3.4028235e38,
   4.9e-324, 0.1, '9999-12-31', '9999-12-31 23:59:59.999999', '', 'NULL', x'');
INSERT INTO t (id, f, k, l, m) VALUES (3, '-0', '\\N', 'é\0😀', '\\N'), (NULL, NULL, NULL, NULL, NULL);
"""
ONE_COLUMN = """
CREATE TABLE t (v STRING);
INSERT INTO t VALUES (''), (NULL), (' '), ('v'), ('a,b'), ('a;b'), ('"'), ('#x');
"""
NOTHING_MUCH = """
CREATE TABLE t (v STRING, w STRING);
INSERT INTO t VALUES ('', ''), (NULL, NULL), ('', NULL), (NULL, ''), ('v', 'w'), ('a;b;c', 'd;e');
"""


@pytest.mark.parametrize("table", [EVERY_TYPE, ONE_COLUMN, NOTHING_MUCH], ids=["types", "one", "blanks"])
@pytest.mark.parametrize(
    ("name", "statement", "options"),
    [
        ("t.csv", "COPY t TO '{}'", []),
        ("t.tsv", "COPY t TO '{}'", []),
        ("t.parquet", "COPY t TO '{}'", []),
        ("t.txt", "SELECT * FROM t INTO OUTFILE '{}'", ["--separator", "\t", "--header", "no"]),
    ],
)
def test_round_trip(db, tmp_path, table, name, statement, options):
    file = tmp_path / name
    db.sql(f"{table} {statement.format(file)}; CREATE TABLE back LIKE t")
    db.load("back", file, *options)
    assert db.rows(
        """SELECT count(*) FROM back;
           SELECT count(*) FROM (SELECT * FROM t EXCEPT SELECT * FROM back) AS lost"""
    ) == db.rows("SELECT count(*) FROM t; SELECT 0")


def test_json_output_loads_back_as_the_same_bytes(db):
    db.sql(r"CREATE TABLE t (m VARBINARY); INSERT INTO t VALUES (x'00ff5c41')")
    db.load("t", "-", input=db.sql("SELECT * FROM t", "--format", "json").stdout)
    assert db.rows("SELECT hex(m), count(*) FROM t GROUP BY m") == [("00FF5C41", "2")]


def test_a_databases_own_files_are_never_replaced(db):
    db.sql("CREATE TABLE t AS SELECT 1 AS id")
    files = [file for file in db.path.rglob("*") if file.is_file()]
    assert len(files) > 4
    for file in files:
        assert "part of a database" in db.error(f"COPY t TO '{file}' (FORMAT csv)")
    db.sql(f"COPY t TO '{db.path}/beside.csv'")
    assert db.rows("SELECT * FROM t") == [("1",)]


@pytest.mark.parametrize("name", ["many.csv", "many.parquet"])
def test_another_reader_finds_many_rows_in_order(db, tmp_path, name):
    file = tmp_path / name
    db.sql(
        f"COPY (SELECT i, if(i % 2 = 0, NULL, i) AS odd FROM range(50000) r(i) ORDER BY i DESC) TO '{file}'"
    )
    assert duckdb.sql(f"FROM '{file}'").fetchall() == [
        (i, i if i % 2 else None) for i in range(49999, -1, -1)
    ]
