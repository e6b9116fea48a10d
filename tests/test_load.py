"""`lechwe load` into a table that exists: files as people save them, bad input, and round trips."""

import gzip
import json
import os
import random
import signal
import subprocess

import duckdb
import pexpect
import pytest

SALES = """CREATE TABLE sales (id INT PRIMARY KEY, item_name VARCHAR(20), price DECIMAL(8,2), sold DATE)"""
CLEAN = "id,item_name,price,sold\n1,Café,1234.50,2024-01-31\n2,Tea,0.25,2024-02-01\n"
BODY = CLEAN.split("\n", 1)[1]
ROWS = [("1", "Café", "1234.50", "2024-01-31"), ("2", "Tea", "0.25", "2024-02-01")]
OBJECTS = [
    {"id": 1, "item_name": "Café", "price": 1234.5, "sold": "2024-01-31"},
    {"sold": "2024-02-01", "price": "0.25", "ITEM_NAME": "Tea", "id": 2},
]
LINES = "".join(json.dumps(each) + "\n" for each in OBJECTS)


@pytest.fixture
def sales(db):
    db.sql(SALES)
    return db


def contents(db, table="sales"):
    return db.rows(f"SELECT * FROM {table} ORDER BY 1")


def write(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


SAVED_FORMS = {
    "clean": (CLEAN,),
    "no header": (BODY,),
    "no final newline": (CLEAN.rstrip(),),
    "semicolons": (CLEAN.replace(",", ";"),),
    "tabs": (BODY.replace(",", "\t"),),
    "dbgen": (BODY.replace(",", "|").replace("\n", "|\n"),),
    "trailing separator": (CLEAN.replace("\n", ",\n"),),
    "space after separator": (CLEAN.replace(",", ", "),),
    "chosen separator": (CLEAN.replace(",", "\x01"), "--separator", "\\x01"),
    "sep line": ("sep=^\r\n" + CLEAN.replace(",", "^"),),
    "quote all": ('"' + CLEAN.replace(",", '";"').replace("\n", '"\n"')[:-1],),
    "crlf": (CLEAN.replace("\n", "\r\n"),),
    "cr": (CLEAN.replace("\n", "\r"),),
    "bom": (CLEAN.encode("utf-8-sig"),),
    "utf-16": (CLEAN.replace(",", "\t").encode("utf-16"),),
    "utf-16 big-endian": (("\ufeff" + CLEAN).encode("utf-16-be"),),
    "latin-1": (CLEAN.encode("latin-1"), "--encoding", "latin1"),
    "gzip": (gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),),
    "title": ("Sales, 2024\n# exported today\n\n" + CLEAN,),
    "padded title": ("Sales,,,\n,,,\n" + CLEAN,),
    "skipped lines": ('1,2,3,"4\n' + BODY, "--skip", 1),
    "header in words": (" ID ,Item Name,Price,SOLD\n" + BODY,),
    "header in another order": ("".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.split()),),
    "foreign header": ("nr,vare,pris,dato\n" + BODY, "--header", "yes"),
    "extra column": (CLEAN.replace("\n", ",remark\n"),),
    "spaces": (CLEAN.replace("Tea", "  Tea "), "--trim"),
    "decimal comma": (CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"), "--decimal-comma"),
    "thousands comma": (CLEAN.replace("1234.50", '"1,234.5"'), "--thousands-comma"),
    "date format": (CLEAN.replace("2024-01-31", "31/1/2024"), "--date-format", "%d/%m/%Y"),
    "json lines": (LINES,),
    "json lines, gzip, crlf": (gzip.compress(LINES.replace("\n", "\r\n\r\n").encode()),),
    "json array": (json.dumps(OBJECTS, indent=2),),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_loads_as_people_save_it(sales, form):
    data, *options = SAVED_FORMS[form]
    assert "Loaded 2 rows" in sales.load("sales", "-", *options, input=data).stdout
    assert contents(sales) == ROWS


REFUSED = [
    (CLEAN + "x,Tea,1,2024-01-01\n", "f.csv, line 4, column id: 'x' is not a valid int"),
    (CLEAN + '3,"a\nb",1,2024-01-01\n\n4,,1,2024-02-30\n', "line 7, column sold: '2024-02-30'"),
    (CLEAN + ",Tea,1,2024-01-01\n", "line 4, column id"),
    (CLEAN + f"3,{'x' * 21},1,2024-01-01\n", "line 4, column item_name"),
    (CLEAN + "3,Tea\n", "line 4, column price: expected 4 fields separated by ',', but found 2"),
    (CLEAN + "3,Tea,green,1,\n", "line 4, column 5: expected 4 fields"),
    ("1|a|1|2024-01-01|\n2|b|1|2024-01-01|\n3|c|1|\n", "line 3, column sold: expected 4 fields"),
    (CLEAN + '3,"Tea,1,2024-01-01\n', "line 4, column item_name: a quote opens here"),
    (CLEAN.replace("2024-02-01", "01/02/2024"), "--date-format"),
    (CLEAN.replace(",", ";").replace(".", ","), "--decimal-comma"),
    (CLEAN.replace("1234.50", '"1,234"'), "--decimal-comma or --thousands-comma"),
    (CLEAN.replace("0.25", "n/a"), "--null"),
    (CLEAN.encode("latin-1"), "--encoding"),
    (CLEAN.encode("utf-16-le"), "--encoding UTF-16LE"),
    (CLEAN.encode("utf-16")[:-1], "line 3 is not valid UTF-16LE"),
    (CLEAN.replace("price", "prize"), "line 1: the table has no column 'prize'"),
    (CLEAN.replace("price", "ID"), "line 1: column id is named twice"),
    ("item_name,price\nTea,1\n", "column id is missing"),
    ("nr,vare,pris,dato\n" + BODY, "--header yes"),
    (BODY + CLEAN, "line 3 names the columns"),
    (gzip.compress(CLEAN.encode())[:-3], "f.csv: the gzip data is cut short"),
    (gzip.compress(CLEAN.encode()) + b"3,more,1,2024-01-01\n", "the gzip data is damaged"),
    (b"PK\x03\x04", "Excel"),
]


@pytest.mark.parametrize(("data", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_input_is_named_and_nothing_is_loaded(sales, tmp_path, data, message):
    good = write(tmp_path / "good.csv", "9,Milk,1,2024-01-01\n")
    assert message in sales.load("sales", good, write(tmp_path / "f.csv", data), status=1).stderr
    assert contents(sales) == []


def test_a_row_whose_values_are_names_of_columns_is_data(db):
    db.sql("CREATE TABLE t (id INT, a STRING, b STRING)")
    db.load("t", "-", input="1,a,b\n")
    assert contents(db, "t") == [("1", "a", "b")]


def test_a_header_of_other_names_never_enters_a_table_of_text_in_silence(db):
    db.sql("CREATE TABLE t (a STRING, b STRING)")
    lines = "First Name,Zip\nann,0150\nbob,5003\n"
    assert "line 1 may be a header or data" in db.load("t", "-", input=lines, status=1).stderr
    assert db.load("t", "-", "--header", "yes", input=lines).stderr == ""
    assert "Took the first row of 1 file as data" in db.load("t", "-", input="cy|oslo|\ndi|rome|\n").stderr
    assert db.load("t", "-", "--header", "no", input="ed,oslo\n").stderr == ""
    assert db.load("t", "-", input="flo,oslo\ngus,oslo\n").stderr == ""
    assert db.load("t", "-", input="hal\t\\N\n").stderr == ""
    assert [name for name, _ in contents(db, "t")] == ["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal"]


def test_skipped_rows_are_counted(sales):
    notices = sales.load("sales", "-", input="Sales\n" + CLEAN + ",,,\n" * 2).stderr
    assert notices == "Skipped 1 row above a header.\nSkipped 2 empty rows.\n"


def test_options_that_cannot_apply_are_refused(sales):
    assert "does not apply to JSON" in sales.load("sales", "-", "--trim", input=LINES, status=1).stderr
    assert "not its primary key" in sales.load("sales", "-", "--key", "price", status=1).stderr
    assert "unknown encoding" in sales.load("sales", "-", "--encoding", "runes", status=1).stderr
    assert "strptime" in sales.load("sales", "-", "--date-format", "DD/MM/YYYY", status=1).stderr
    assert "one ASCII character" in sales.load("sales", "-", "--separator", "||", status=2).stderr
    assert "Unknown database" in sales.load("shop.sales", "-", status=1).stderr


def test_bad_rows_go_to_a_file_from_which_they_load_once_mended(sales, tmp_path):
    bad = tmp_path / "bad.txt"
    result = sales.load(
        "sales", "-", "--bad-rows", bad, input=CLEAN + "3,Jam,x,\n,Jam,1,\n1,Café,1234.5,20240131\n4\n"
    )
    assert "Loaded 3 rows" in result.stdout
    assert "1 replaced, 3 rejected" in result.stdout
    assert contents(sales) == ROWS
    reasons, rows = zip(*(line.split("\t") for line in bad.read_text().splitlines()), strict=True)
    assert [reason.split(":")[0] for reason in reasons] == [
        "standard input, line 4, column price",
        "standard input, line 5, column id",
        "standard input, line 7, column item_name",
    ]
    assert rows == ("3,Jam,x,", ",Jam,1,", "4")

    assert "is not empty" in sales.load("sales", "-", "--bad-rows", bad, input=CLEAN, status=1).stderr
    sales.load("sales", "-", input=rows[0].replace("x", "2"))
    assert contents(sales)[2] == ("3", "Jam", "2.00", "NULL")


def test_null_empty_and_default(db):
    db.sql("CREATE TABLE t (id INT, a STRING, b STRING NOT NULL, n INT, d INT DEFAULT '7')")
    db.load("t", "-", input='id,a,b,n\n1,,,\n2,"",NULL,NULL\n3,\\N,"\\N",\\N\n')
    db.load("t", "-", "--null", "NA", "--null", "-1", input='id,a,b,n\n4,NA,"NA",-1\n5,,\\N,\n')
    db.load("t", "-", input='{"id":6,"b":""}\n{"id":7,"a":[1, {}],"b":1.50,"d":null}\n')
    assert contents(db, "t") == [
        ("1", "NULL", "", "NULL", "7"),
        ("2", "", "NULL", "NULL", "7"),
        ("3", "NULL", "\\\\N", "NULL", "7"),
        ("4", "NULL", "NA", "NULL", "7"),
        ("5", "", "\\\\N", "NULL", "7"),
        ("6", "NULL", "", "NULL", "7"),
        ("7", "[1,{}]", "1.50", "NULL", "NULL"),
    ]


def test_a_misspelt_json_key_is_not_taken_for_a_missing_value(sales):
    lines = LINES + '{"id":3,"prize":1}\n'
    assert "line 3: the table has no column 'prize'" in sales.load("sales", "-", input=lines, status=1).stderr
    assert "'prize'" in sales.load("sales", "-", "--ignore-extra-columns", input=lines).stderr
    assert len(contents(sales)) == 3


def test_the_last_row_with_a_key_wins_across_chunks_and_files(db, tmp_path):
    db.sql("CREATE DATABASE d; CREATE TABLE d.t (k INT PRIMARY KEY, v INT, note STRING)")
    for part in range(2):
        numbers = range(part * 300_000, (part + 1) * 300_000)
        write(
            tmp_path / f"part{part}.csv",
            "".join(f'{n % 1000},{n},"two\nlines of some text"\n' for n in numbers),
        )
    assert "599000 replaced" in db.load("d.t", tmp_path / "part*.csv", "--threads", 4).stdout
    assert db.rows("SELECT count(*), min(v) FROM d.t") == [("1000", "599000")]

    with (tmp_path / "part1.csv").open("a") as file:
        file.write("1,oops,\n")
    assert "part1.csv, line 600001, column v" in db.load("d.t", tmp_path / "part*.csv", status=1).stderr
    assert "no file matches" in db.load("d.t", tmp_path / "*.tsv", status=1).stderr


def test_parquet_converts_by_name_and_places_bad_values(sales, tmp_path):
    path = tmp_path / "sales [1].parquet"
    rows = """(1234.5::DOUBLE, 1::BIGINT, 'Café', DATE '2024-01-31'), (0.25, 2, 'Tea', '2024-02-01'),
              (1e9, 3, '', NULL)"""
    duckdb.sql(f"COPY (FROM (VALUES {rows}) t(Price, id, item_name, sold)) TO '{path}'")
    assert "row 3, column price" in sales.load("sales", path, status=1).stderr
    sales.load("sales", "-", "--bad-rows", tmp_path / "bad", input=path.read_bytes())
    assert contents(sales) == ROWS
    assert "cut.parquet" in sales.load("sales", write(tmp_path / "cut.parquet", b"PAR1"), status=1).stderr


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.parquet"])
@pytest.mark.parametrize("columns", ["*", "s"])
def test_an_export_loads_back_identically(db, tmp_path, name, columns):
    chance = random.Random(1)
    texts = ["", " ", "\\N", "NULL", 'a"b', "a,b;c|d\te", "two\r\nlines", " padded ", "\ufeffé", "#x", "007"]
    values = {
        "s STRING": ["'" + text.replace("\\", "\\\\") + "'" for text in texts],
        "b BOOLEAN": ["true", "false"],
        "i LARGEINT": [f"'{-(2**127) + 1}'", f"'{2**127 - 1}'", "0"],
        "f FLOAT": ["0.1", "'3.4028235e38'", "'nan'"],
        "d DOUBLE": ["'5e-324'", "'0.30000000000000004'", "'-inf'"],
        "m DECIMAL(38,10)": ["'-9999999999999999999999999999.9999999999'", "0.5"],
        "day DATE": ["'0000-01-01'", "'9999-12-31'"],
        "time DATETIME": ["'1969-12-31 23:59:59.999999'", "'2024-02-29 00:00:00'"],
        "v VARBINARY(9)": ["x'00ff5c783431'", "x''"],
    }
    rows = [[chance.choice([*choices, "NULL"]) for choices in values.values()] for _ in range(80)]
    rows.append(["NULL"] * len(values))
    db.sql(f"""
        CREATE TABLE a ({", ".join(values)}); CREATE TABLE b LIKE a;
        INSERT INTO a VALUES {", ".join("(" + ", ".join(row) + ")" for row in rows)};
        COPY (SELECT {columns} FROM a) TO '{tmp_path / name}'""")
    db.load("b", tmp_path / name)
    before, after = (sorted(db.rows(f"SELECT {columns}, s IS NULL FROM {table}")) for table in "ab")
    assert len(before) == len(rows)
    assert after == before


def test_ctrl_c_loads_nothing_even_if_it_also_ends_the_input(sales, program):
    with subprocess.Popen([program, "load", sales.path, "sales", "-"], stdin=subprocess.PIPE) as process:
        process.stdin.write(BODY.encode() * 20_000)  # More than a pipe holds, so the load has begun.
        process.stdin.flush()
        os.kill(process.pid, signal.SIGINT)
    assert process.returncode == 130
    assert contents(sales) == []


def test_only_a_terminal_gets_a_progress_bar(sales, program, tmp_path):
    path = write(tmp_path / "f.csv", CLEAN)
    assert sales.load("sales", path).stderr == ""
    shown = pexpect.run(f"{program} load {sales.path} sales {path}").decode()
    assert "[####################] 100%" in shown
    assert "2 replaced" in shown
