"""FILES() on local paths and on MinIO."""

import gzip
import math
from decimal import Decimal
from pathlib import Path

import duckdb
import lechwe
import pytest
from s3.proxy import Reply
from test_export import EVERY_TYPE, NOTHING_MUCH, ONE_COLUMN

COMMAS = {"csv.column_separator": ","}
QUOTES = {"csv.enclose": '"'}


def files(path, format=None, *options, **more):
    properties = {"path": path, **({"format": format} if format else {}), **more}
    for each in options:
        properties |= each
    escaped = {
        name: str(value).replace("\\", "\\\\").replace("'", "''") for name, value in properties.items()
    }
    return "FILES({})".format(", ".join(f"'{name}' = '{value}'" for name, value in escaped.items()))


@pytest.fixture
def run(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda statement, *values: opened.sql(statement, list(values)).fetchall()


@pytest.fixture
def error(run):
    def message(statement):
        with pytest.raises(lechwe.Error) as raised:
            run(statement)
        return str(raised.value)

    return message


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def parquet(path, query, options=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    duckdb.sql(f"COPY ({query}) TO '{path}' (FORMAT parquet{options})")
    return Path(path).read_bytes()


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("parquet", {}),
        ("json", {}),
        ("csv", QUOTES),
        ("csv", {**QUOTES, "csv.include_header": "true", "csv.row_delimiter": "\\r\\n"}),
        (
            "csv",
            {
                "csv.enclose": "'",
                "csv.escape": "\\",
                "csv.column_separator": "||",
                "csv.row_delimiter": "\\x02",
            },
        ),
    ],
)
def test_what_is_written_is_read_back(run, format, options):
    for number, table in enumerate([EVERY_TYPE, ONE_COLUMN, NOTHING_MUCH]):
        run(f"CREATE DATABASE d{number}")
        run(f"USE d{number}")
        for statement in table.split(";\n")[:-1]:
            run(statement)
        call = files(f"out{number}", format, options)
        run(f"INSERT INTO {call} SELECT * FROM t")
        run("CREATE TABLE back LIKE t")
        run(f"INSERT INTO back SELECT * FROM {call}")
        assert run("SELECT count(*) FROM back") == run("SELECT count(*) FROM t")
        assert run("SELECT count(*) FROM (SELECT * FROM t EXCEPT SELECT * FROM back) AS lost") == [(0,)]


def test_csv_has_starrocks_defaults(run):
    put("a.csv", "1\tx\t1.5\n2\t\t\\N\n3\t\\N\t\n")
    call = files(f"file://{Path.cwd()}/a.csv", "csv")
    assert run(f"SELECT * FROM {call}") == [(1, "x", 1.5), (2, "", None), (3, None, None)]
    assert run(f"SELECT f.$2 FROM {call} f WHERE $1 < 2") == [("x",)]
    assert run(f"DESC {call}") == [
        ("$1", "bigint", "YES"),
        ("$2", "varchar(1048576)", "YES"),
        ("$3", "double", "YES"),
    ]
    assert run(f"SELECT $1 FROM {files('a.csv', 'csv', auto_detect_types='false')} LIMIT 1") == [("1",)]
    assert run(f"SELECT b FROM {files('a.csv', 'csv', schema='a INT, b STRING')} WHERE a = 1") == [("x",)]
    run(f"INSERT INTO {files('out', 'csv')} SELECT * FROM {call}")
    assert [file.read_text() for file in Path("out").iterdir()] == ["1\tx\t1.5\n2\t\t\\N\n3\t\\N\t\\N\n"]


def test_a_table_gives_its_types_to_the_text(run):
    put("a.tbl", "1.50|007|\n")
    put("a.json", '[{"n": 7, "price": 1.50}]')
    run("CREATE TABLE t (price STRING, n INT)")
    run(f"INSERT INTO t SELECT * FROM {files('a.tbl', 'csv', {'csv.column_separator': '|'})}")
    run(f"INSERT INTO t BY NAME SELECT * FROM {files('a.json', 'json')}")
    assert run("SELECT * FROM t") == [("1.50", 7)] * 2


def test_many_chunks_keep_their_order_and_their_lines(run, error):
    rows = "".join(f'{number},"two\nlines"\n' for number in range(200_000))
    put("a.csv.gz", gzip.compress(b"\xef\xbb\xbfid,note\n" + rows.encode(), 1))
    put("b.csv", rows + "late,x\n")
    call = files("a.csv.gz", "csv", COMMAS, QUOTES, {"csv.include_header": "true"})
    run(f"CREATE TABLE t AS SELECT * FROM {call}")
    assert run("SELECT count(*), sum(id), max(note) FROM t") == [(200_000, sum(range(200_000)), "two\nlines")]
    call = files("b.csv", "csv", COMMAS, QUOTES)
    assert "b.csv, line 400001, column $1: 'late' is not" in error(f"SELECT sum($1) FROM {call}")
    call = files("b.csv", "csv", COMMAS, QUOTES, auto_detect_sample_rows=10**6)
    assert run(f"SELECT $1 FROM {call}") == [*((str(number),) for number in range(200_000)), ("late",)]


@pytest.mark.parametrize(
    ("format", "content", "options", "message"),
    [
        ("csv", "1,a\n2,b\n", {}, "csv.column_separator"),
        ("csv", "1;2,5\n2;3\n", COMMAS, "separated by ';'"),
        ("csv", '1,"a"\n', COMMAS, "csv.enclose"),
        ("csv", "Sales\nid,n\n1,2\n3,4\n", {**COMMAS, "csv.skip_header": 1}, '"csv.skip_header" = "2"'),
        (
            "csv",
            "Sales\nby: me\nid,n\n1,2\n3,4\n",
            {**COMMAS, "csv.skip_header": 1},
            '"csv.skip_header" = "3"',
        ),
        ("csv", "1, a\n2, b\n", COMMAS, "csv.trim_space"),
        ("csv", "id\n1\n", {"schema": "id INT"}, "if this line is a header"),
        ("csv", "1,2\n3,4\n5\n", COMMAS, "line 3, column $2: expected 2 fields"),
        ("csv", b"1\tcaf\xe9\n", {}, 'with "encoding"'),
        ("csv", "1,5\n", {"schema": "n DOUBLE"}, '"decimal_comma" = "true"'),
        ("csv", "abc\n", {"schema": "a CHAR(2)"}, "too long for char(2)"),
        (
            "csv",
            "0.1234567890123456789012\n0.12345678901234567890123\n",
            {"auto_detect_sample_rows": 1},
            "more digits",
        ),
        (
            "json",
            '{"a": 1}\n' * 200 + '{"b": 1}',
            {"auto_detect_sample_rows": 1},
            "line 201: the sample had no column 'b'",
        ),
        ("json", '{"a": 1}\n{"a": \n', {}, "line 2"),
        ("json", "[]", {}, 'give "schema"'),
        ("parquet", "no Parquet, but long enough", {}, "No magic bytes"),
        ("orc", "x", {}, "'orc' is not supported"),
        ("csv", "x", {"csv.typo": 1}, "'csv.typo' is not supported for reading CSV"),
        ("parquet", "x", COMMAS, "'csv.column_separator' is not supported for reading Parquet"),
        ("csv", "x", {"aws.s3.region": "r"}, "a local path"),
        ("csv", "x", {"list_recursively": "true"}, "list_files_only"),
        ("csv", "x", {"csv.skip_header": -1}, "whole number"),
        ("csv", "x", {"schema": "a INT NOT NULL"}, 'in "schema"'),
        ("csv", "x", {"columns_from_path": "day"}, "no folder named day="),
        ("csv", "x", {"path": "hdfs://a/b"}, "'hdfs://' is not supported"),
        ("csv", "x", {"path": "none*"}, "no file matches"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_errors_name_their_cause(error, format, content, options, message):
    put("a", content)
    assert message in error(f"SELECT * FROM {files('a', format, options)}")


def test_files_with_different_columns(run, error):
    parquet("p/1.parquet", "SELECT 16777217::INT AS n")
    parquet("p/2.parquet", "SELECT 'x' AS added, 0.5::FLOAT AS N")
    put("c/1.csv", "16777217\n")
    put("c/2.csv", "0.5\tx\n")
    for folder, format in [("p", "parquet"), ("c", "csv")]:
        put(f"{folder}/_SUCCESS", "done")
        assert "fill_mismatch_column_with" in error(f"SELECT * FROM {files(folder, format)}")
        call = files(f"{folder}/*", format, fill_mismatch_column_with="null")
        assert run(f"SELECT * FROM {call}") == [(16777217, None), (0.5, "x")]
    assert run(f"SELECT * FROM {files('p/2*, p/2*', 'parquet', schema='N DECIMAL(2, 1)')}") == [(0.5,)] * 2


@pytest.mark.parametrize(
    "numbers",
    [
        {"1.25": "DECIMAL(38, 2)", "0.123456": "DECIMAL(10, 6)"},
        {"9007199254740993": "BIGINT", "0.5": "DOUBLE"},
        {"9007199254740993": "BIGINT", "0.25": "DECIMAL(3, 2)"},
    ],
)
def test_parquet_numbers_of_different_types_keep_their_digits(run, numbers):
    for index, (text, kind) in enumerate(numbers.items()):
        parquet(f"p/{index}.parquet", f"SELECT '{text}'::{kind} AS n")
    found = run(f"SELECT * FROM {files('p', 'parquet')}")
    assert [Decimal(str(number)) for (number,) in found] == list(map(Decimal, numbers))


def test_only_the_named_folders_give_columns(run):
    parquet("year=2024/k=x/a.parquet", "SELECT 1999 AS year, 'stored' AS k")
    assert run(f"SELECT * FROM {files('year=*/*/*', 'parquet', columns_from_path='k')}") == [(1999, "x")]


@pytest.mark.parametrize("format", ["parquet", "csv", "json"])
def test_partitions_and_sizes(run, format):
    rows = "SELECT * FROM (VALUES (1, 'a/../b=c d'), (2, NULL), (3, 'é')) AS v (id, city)"
    run(f"INSERT INTO {files('out', format, partition_by='city')} {rows}")
    assert sorted(each.name for each in Path("out").iterdir()) == [
        "city=%C3%A9",
        "city=__HIVE_DEFAULT_PARTITION__",
        "city=a%2F..%2Fb%3Dc%20d",
    ]
    found = run(f"SELECT * FROM {files('out/*/*', format, columns_from_path='city')} ORDER BY 1")
    assert [(row[0], row[-1]) for row in found] == run(rows)

    for folder, options in [("many", {"target_max_file_size": 500_000}), ("one", {"single": "true"})]:
        call = files(folder, format, options)
        run(f"INSERT INTO {call} SELECT * FROM range(300000)")
        assert (len(list(Path(folder).iterdir())) == 1) == (folder == "one")
        assert run(f"SELECT count(*), sum(n) FROM {files(folder, format)} AS f (n)") == [
            (300_000, sum(range(300_000)))
        ]


def test_an_export_replaces_nothing_and_a_failed_one_leaves_nothing(run, error, tmp_path):
    for _ in range(2):
        run(f"INSERT INTO {files('out', 'csv', single='true')} VALUES (1)")
    assert run(f"SELECT count(*) FROM {files('out', 'csv')}") == [(2,)]
    put("taken", "mine")
    put("out/k=2", "in the way")
    Path("link").symlink_to("db")
    before = sorted(tmp_path.glob("[!d]*")), sorted(tmp_path.glob("out/**/*"))
    failing = "SELECT if(i < 200000, 'x', error('late')) AS v FROM range(200001) r(i)"
    for call, query, message in [
        (files("new/deep", "parquet"), failing, "late"),
        (files("new/deep", "json"), failing, "late"),
        (files("new", "csv"), "SELECT 'a\\tb' AS v", "row 1, column v"),
        (files("new", "csv"), "SELECT '' AS v", "csv.enclose"),
        (files("new", "parquet"), "SELECT 1 AS a, 2 AS A", "two columns"),
        (files("new", "csv", compression="gzip"), "SELECT 1", "'gzip' is not supported"),
        (files("new", "parquet", partition_by="v"), "SELECT 0.5 AS v", "decimal"),
        (files("out", "csv", partition_by="k"), "SELECT * FROM range(3) r(k)", "it is a file"),
        (files("new", "csv", single="true", target_max_file_size=1), "SELECT 1", '"single" must be false'),
        (files("taken", "csv"), "SELECT 1", "it is a file"),
        (files("db/exports", "csv"), "SELECT 1", "part of a database"),
        (files("link", "csv"), "SELECT 1", "part of a database"),
    ]:
        assert message in error(f"INSERT INTO {call} {query}")
        assert (sorted(tmp_path.glob("[!d]*")), sorted(tmp_path.glob("out/**/*"))) == before


def test_local_and_bucket_paths_match_alike(run, bucket):
    for key in ["d/a.csv", "d/b[1].csv", "d/b1.csv", "d/sub/c.csv", "d/sub/deep/e.csv", "d2/f.csv"]:
        put(key, key)
        bucket.put(key, key.encode())
    for root, settings in [("", {}), (f"{bucket.url}/", bucket.settings)]:
        for path, expected in [
            ("d", ["d/a.csv", "d/b1.csv", "d/b[1].csv"]),
            ("d/b[1].csv", ["d/b[1].csv"]),
            ("d*/[^b].csv", ["d/a.csv", "d2/f.csv"]),
            ("d/*/?.csv", ["d/sub/c.csv"]),
        ]:
            assert run(f"SELECT * FROM {files(root + path, 'csv', settings)}") == [
                (each,) for each in expected
            ]
        for recursively, expected in [
            ("false", [("/c.csv", 11, 0), ("/deep", 0, 1)]),
            ("true", [("", 0, 1), ("/c.csv", 11, 0), ("/deep", 0, 1), ("/deep/e.csv", 16, 0)]),
        ]:
            call = files(root + "d/s*", None, settings, list_files_only="true", list_recursively=recursively)
            listed = run(f"SELECT * FROM {call}")
            assert [
                (path.removeprefix(f"{root}d/sub"), size, is_dir) for path, size, is_dir, _ in listed
            ] == expected
            assert all(time.year > 2020 for _, _, is_dir, time in listed if not is_dir)


@pytest.mark.parametrize("format", ["parquet", "csv", "json"])
def test_a_round_trip_through_a_bucket(run, bucket, format):
    rows = "SELECT i, md5(i) AS h, i % 2 AS k FROM range(200000) r(i)"
    run(f"INSERT INTO {files(f'{bucket.url}/out/', format, bucket.settings, partition_by='k')} {rows}")
    assert [key.split("/")[1] for key in bucket.objects()] == ["k=0", "k=1"]
    call = files(f"s3a://{bucket.name}/out/*/*", format, bucket.settings)
    run(f"CREATE TABLE t (i, h, k) AS SELECT * FROM {call}")
    assert run(f"SELECT count(*) FROM t JOIN ({rows}) r USING (i, h, k)") == [(200_000,)]


def test_parquet_requests_are_few_and_overlap(run, bucket):
    columns = ", ".join(f"hash(i, {n}) AS c{n}" for n in range(8))
    content = parquet("a.parquet", f"SELECT i, {columns} FROM range(409600) r(i)", ", ROW_GROUP_SIZE 20480")
    bucket.put("a.parquet", content)
    bucket.proxy.delay_seconds = 0.03
    call = files(f"{bucket.url}/a.parquet", "parquet", bucket.settings)
    query = "SELECT sum(c1), sum(c2), sum(c6) FROM {}"
    assert run(query.format(call)) == duckdb.sql(query.format("'a.parquet'")).fetchall()
    gets = [request for request in bucket.proxy.requests if request.kind == "get"]
    assert len(gets) <= 2 * 20 + 5
    assert sum(request.reply_bytes for request in gets) < len(content) * 0.45
    assert max(sum(other.began <= one.began < other.ended for other in gets) for one in gets) >= 4

    bucket.proxy.requests.clear()
    assert run(f"SELECT count(c3) FROM {call} WHERE i = 200000") == [(1,)]
    assert sum(request.reply_bytes for request in bucket.proxy.requests) < len(content) * 0.06


def test_keys_are_never_shown_or_stored(opened, run, error, bucket):
    bucket.put("a.csv", b"1\n")
    bucket.put("a.parquet", parquet("a.parquet", "SELECT 1 AS n"))
    shown = []
    for format in ["csv", "parquet"]:
        call = files(f"{bucket.url}/a.{format}", format, bucket.settings)
        run(f"CREATE TABLE {format}_copy AS SELECT (SELECT count(*) FROM {call})")
        shown += [
            run(f"DESC {format}_copy"),
            run(f"EXPLAIN SELECT * FROM {call}"),
            run(f"EXPLAIN ANALYZE FROM {call}"),
        ]
        shown += [error(f"SELECT nothing FROM {call}"), error(f"SELECT {call}"), error(f"DESC {call[:-1]}")]
        assert "a view cannot keep" in error(f"CREATE VIEW v AS SELECT * FROM {call}")
    shown.append(error(f"FROM {files('s3://no-such-bucket/a', 'csv', bucket.settings)}"))
    secret = bucket.minio.secret_key
    shown.append(error(f"FROM {files(f'{bucket.url}/a.csv', 'csv', {f'aws.s3.secret_key={secret}': 'x'})}"))
    opening = files("a.parquet", "parquet")[:-1]
    run(f"CREATE VIEW w AS FROM {opening} /* , 'aws.s3.secret_key' = '{secret}' */)")
    shown.append(run("SHOW CREATE VIEW w"))
    assert not any(key in str(shown) for key in [bucket.minio.access_key, bucket.minio.secret_key])

    run(f"CREATE VIEW v AS SELECT * FROM {files(f'{bucket.url}/a.parquet', 'parquet')}")
    assert run("SELECT * FROM v") == run("SELECT * FROM w") == [(1,)]
    call = files(f"{bucket.url}/a.csv", "csv", {"aws.s3.endpoint": bucket.proxy.endpoint})
    assert 'a view cannot keep "aws.s3.endpoint"' in error(f"CREATE VIEW x AS FROM {call}")
    call = "FILES('path' = ?, 'format' = 'csv', 'aws.s3.access_key' = ?, 'aws.s3.secret_key' = ?)"
    assert run(f"FROM {call}", f"{bucket.url}/a.csv", bucket.minio.access_key, bucket.minio.secret_key) == [
        (1,)
    ]


def test_faults_of_a_bucket(run, error, bucket):
    denied = Reply.error(403, "AccessDenied")
    bucket.proxy.inject(
        denied, when=lambda request: request.method == "PUT" and "k=1" in request.path, times=math.inf
    )
    call = files(f"{bucket.url}/out", "csv", bucket.settings, partition_by="k")
    assert "k=1" in error(f"INSERT INTO {call} SELECT * FROM range(3) r(k)")
    assert bucket.objects() == {}

    bucket.put("a.parquet", parquet("a.parquet", "SELECT 1 AS n"))
    bucket.proxy.inject(denied, when=lambda request: request.kind == "get", times=math.inf)
    assert "a.parquet" in error(f"FROM {files(f'{bucket.url}/a.parquet', 'parquet', bucket.settings)}")


def test_no_export_goes_into_a_volume(error, bucket, tmp_path):
    lechwe.open(tmp_path / "other", volume=f"{bucket.url}/lake").close()
    before = bucket.objects()
    for path in ["lake", "lake/exports/today"]:
        call = files(f"{bucket.url}/{path}", "csv", bucket.settings)
        assert "part of a database" in error(f"INSERT INTO {call} SELECT 1")
    assert bucket.objects() == before
