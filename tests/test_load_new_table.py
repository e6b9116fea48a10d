"""`lechwe load` creating its table from the files."""

import gzip

import duckdb
import pytest

TEXT = "varchar(65533)"


def columns(db):
    return [row[:2] for row in db.rows("DESC t")]


def contents(db):
    return db.rows("SELECT * FROM t ORDER BY 1")


def test_types_keep_every_value(db):
    lines = "id,zip,score,ok,day,at,none\n1,01234,1.5,true,2024-01-31,2024-01-31T08:00:00Z,\n2,90210,2,,,,\n"
    db.load("t", "-", input=lines)
    assert [kind for _, kind in columns(db)] == [
        "bigint",
        TEXT,
        "double",
        "boolean",
        "date",
        "datetime",
        TEXT,
    ]
    assert contents(db) == [
        ("1", "01234", "1.5", "1", "2024-01-31", "2024-01-31 08:00:00", "NULL"),
        ("2", "90210", "2", "NULL", "NULL", "NULL", "NULL"),
    ]


def test_a_late_surprise_in_compressed_standard_input(db):
    lines = "id,code,amount\n" + "".join(f"{n},{n},{n}\n" for n in range(1_000_000)) + "-1,007,0.5\n"
    db.load("t", "-", "--key", "id", input=gzip.compress(lines.encode(), compresslevel=1))
    assert columns(db) == [("id", "bigint"), ("code", TEXT), ("amount", "double")]
    assert db.rows("SELECT count(*) FROM t; FROM t WHERE id = -1") == [("1000001",), ("-1", "007", "0.5")]
    assert not list(db.path.glob("input-*"))


def test_the_same_command_creates_and_then_replaces_by_key(db):
    db.load("t", "-", "--key", "Shop,day", input="n,day,shop\n1,2024-01-01,a\n2,2024-01-01,b\n")
    again = db.load("t", "-", "--key", "Shop,day", input="n,day,shop\n3,2024-01-01,a\n")
    assert "1 replaced" in again.stdout
    assert contents(db) == [("2", "2024-01-01", "b"), ("3", "2024-01-01", "a")]


@pytest.mark.parametrize(
    ("lines", "names", "count"),
    [
        ("Sales report\n\nname;city\nAda;Oslo\n", ["name", "city"], 1),
        ("Sales,,\nid,a,b\n1,2,3\n", ["id", "a", "b"], 1),
        ("# from the shop, today\n# v2\nid,a,b\n1,2,3\n4,5,6\n", ["id", "a", "b"], 2),
        ("1|Doe, Ada|\n2|Roe, Bo|\n", ["c1", "c2"], 2),
        (",a,A\n0,1,2\n", ["c1", "a", "A_2"], 1),
        ("tags\nred\nred|green\nblue\nblack\n", ["tags"], 4),
        (",name\n0,ann\n1,bob\n", ["c1", "name"], 2),
        ("id,,name\n1,2,ann\n", ["id", "c2", "name"], 1),
        ("name,city\n\nann,oslo\nbob,rome\n", ["name", "city"], 2),
        ("name,score\nann,n/a\nbob,3\ncy,4\n", ["name", "score"], 3),
        ("id,name\n", ["id", "name"], 0),
        ('{"a":1}\n{"b":{"c":2},"A":2}\n', ["a", "b"], 2),
    ],
)
def test_names_come_from_the_header_if_there_is_one(db, lines, names, count):
    db.load("t", "-", input=lines)
    assert [name for name, _ in columns(db)] == names
    assert len(contents(db)) == count


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("", [], "the input is empty"),
        (b"id,caf\xe9\n1,2\n", [], "--encoding"),
        ('{"a":1,"":2}', [], "an empty key"),
        ("1;2,5\n2;3,5\n", [], "--separator"),
        ("country,2023,2024\nNO,1.5,2.5\n", [], "--header yes or --header no"),
        ("Ada,Oslo\nBo,Oslo\n", [], "--header yes or --header no"),
        ("id,mass\nno,kg\n1,2\n3,4\n", [], "line 2 looks like a second header row"),
        ("id,a\n1,2\n", ["--key", "idd"], "the columns are id, a"),
        ("id,a\n1,2\n,3\n", ["--key", "id"], "line 3, column id"),
        ("id,a\n1,2\n3,4,5\n6,7\n", [], "line 3, column 3"),
    ],
)
def test_doubt_or_a_bad_row_creates_no_table(db, lines, options, message):
    assert message in db.load("t", "-", *options, input=lines, status=1).stderr
    assert db.rows("SHOW TABLES") == []


@pytest.mark.parametrize(
    ("titles", "rows"),
    [
        ("Customer list,\n", "name,city\nann,oslo\nbob,rome\n"),
        ("Customers,,by Ann\n", "name,city,land\nann,oslo,no\nbob,rome,it\n"),
        ("Customer list,,\nExported by,Ann,today\n\n", "id,name,city\n1,a,b\n2,b,c\n"),
        ("Orders,exported 2024\n", "id,name\n1,a\n2,b\n"),
        ("Exported,2024-01-31\n", "id,name\n1,a\n2,b\n"),
        ("Year,2024\n\n", "name,city\nann,oslo\nbob,rome\n"),
    ],
)
def test_a_possible_title_gets_the_option_that_skips_it(db, titles, rows):
    skip = titles.count("\n")
    assert f"--skip {skip} " in db.load("t", "-", input=titles + rows, status=1).stderr
    db.load("t", "-", "--skip", skip, input=titles + rows)
    assert [name for name, _ in columns(db)] == rows.split()[0].split(",")
    assert len(contents(db)) == 2


@pytest.mark.parametrize(
    "lines", ["ann,\nbob,3\ncy,4\n", "ann,\\N\nbob,3\ncy,4\n", ",ann\n3,bob\n4,cy\n", "a,,x\nb,c,y\nd,e,z\n"]
)
def test_a_first_row_with_a_null_is_not_lost_to_the_header(db, lines):
    assert "--header no" in db.load("t", "-", input=lines, status=1).stderr
    db.load("t", "-", "--header", "no", input=lines)
    assert len(contents(db)) == 3


def test_backticks_quote_the_name(db):
    db.sql("CREATE DATABASE `my db`")
    db.load("`my t`", "-", input="id\n1\n")
    db.load("`my db`.`my t`", "-", input="id\n2\n")
    assert db.rows("FROM `my t`; FROM `my db`.`my t`") == [("1",), ("2",)]
    assert "is not a table's name" in db.load("`my t", "-", input="id\n1\n", status=1).stderr


def test_a_notice_says_why_a_column_is_text(db):
    notices = db.load("t", "-", input="id,day,mass\n1,01/02/2024,about 2\n2,,3\n").stderr
    assert "--date-format" in notices
    assert "Column mass is text because of 'about 2'" in notices
    assert contents(db) == [("1", "01/02/2024", "about 2"), ("2", "NULL", "3")]


def test_the_table_holds_the_columns_of_all_files(db, tmp_path):
    for name, lines in {
        "1.csv": "id,a\n1,2\n",
        "2.csv": "2,2.5\n",
        "3.tsv": "b\tID\nx\t3\n",
        "4.csv": "",
    }.items():
        (tmp_path / name).write_text(lines)
    db.load("t", tmp_path / "*.?sv")
    assert contents(db) == [("1", "2", "NULL"), ("2", "2.5", "NULL"), ("3", "NULL", "x")]


def test_parquet_gives_the_widest_of_its_types(db, tmp_path):
    duckdb.sql(f"COPY (SELECT 1::INT id, 1.5::DECIMAL(4,1) m) TO '{tmp_path}/1.parquet'")
    duckdb.sql(f"COPY (SELECT 2::BIGINT id, 1.25::DECIMAL(3,2) m) TO '{tmp_path}/2.parquet'")
    db.load("t", tmp_path / "*.parquet", "--key", "id")
    assert columns(db) == [("id", "bigint"), ("m", "decimal(5,2)")]
    assert contents(db) == [("1", "1.50"), ("2", "1.25")]
