"""What values mean on their way between Python, the data frame libraries and Lechwe."""

import enum
import math
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import duckdb
import lechwe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

NOON = datetime(2024, 7, 1, 12)
EDGES = {
    "BOOLEAN": [True, False],
    "TINYINT": [-128, 127],
    "SMALLINT": [-32768, 32767],
    "INT": [-(2**31), 2**31 - 1],
    "BIGINT": [-(2**63), 2**63 - 1, -1],
    "LARGEINT": [-(10**38) + 1, 10**38 - 1, 2**63, -(2**64), 5],
    "FLOAT": [0.5, -math.inf],
    "DOUBLE": [0.1, 5e-324, math.inf],
    "DECIMAL(5,2)": [Decimal("-999.99"), Decimal("0.00")],
    "DECIMAL(18,0)": [Decimal("1E+17")],
    "DECIMAL(38,38)": [Decimal("1E-38"), Decimal("-0." + "9" * 38)],
    "DATE": [date.min, date.max, date(1969, 12, 31)],
    "DATETIME": [datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999_999)],
    "STRING": ["", "déjà 😀\0", "x" * 60_000],
    "VARBINARY": [b"", b"\xff\0"],
}


def table_of(database, kind):
    database.sql(f"CREATE TABLE t (k INT, v {kind}) PRIMARY KEY (k)")
    return database.table("t")


def values_of(table):
    return [value for (value,) in table.scan("v", ordered=True)]


def keyed(array):
    return pa.table({"k": pa.array(range(len(array)), pa.int32()), "v": array})


@pytest.mark.parametrize("kind", EDGES)
def test_edge_values_survive_every_way_in_and_out(opened, kind):
    values = [*EDGES[kind], None]
    table = table_of(opened, kind)
    table.insert(enumerate(values))
    assert values_of(table) == [table.get(key)["v"] for key in range(len(values))] == values
    assert list(map(type, values_of(table))) == list(map(type, values))
    assert [opened.sql("SELECT ?", [value]).fetchone()[0] for value in values] == values
    arrow = table.scan(ordered=True).to_arrow()
    arrow.validate(full=True)
    assert (
        arrow["v"].to_pylist()
        == opened.sql("SELECT v FROM t ORDER BY k").to_polars()["v"].to_list()
        == values
    )
    for data in (arrow, table.scan().to_polars(), table.scan().to_pandas(), duckdb.from_arrow(arrow)):
        opened.sql("TRUNCATE TABLE t")
        table.insert(data)
        assert values_of(table) == values


class Colour(str, enum.Enum):  # noqa: UP042
    RED = "red"


@pytest.mark.parametrize(
    ("kind", "pairs"),
    [
        ("LARGEINT", [(-(2**127), ...), (2**127 - 1, ...), (np.uint64(2**64 - 1), 2**64 - 1)]),
        ("INT", [(np.int8(3), 3), (3.0, 3), ("12", 12), (True, 1), (math.nan, None), (pd.NA, None)]),
        (
            "DOUBLE",
            [(np.float32(0.5), 0.5), (Decimal("0.1"), 0.1), (10**50, 1e50), (Decimal("-Inf"), -math.inf)],
        ),
        (
            "DECIMAL(5,2)",
            [(0.1, Decimal("0.10")), (Decimal("1.005"), Decimal("1.01")), (Decimal(1) / 3, Decimal("0.33"))],
        ),
        ("BOOLEAN", [(np.True_, True), (0, False)]),
        (
            "STRING",
            [
                (np.str_("a"), "a"),
                (Colour.RED, "red"),
                (math.nan, None),
                (uuid.UUID(int=0), str(uuid.UUID(int=0))),
            ],
        ),
        ("VARBINARY", [(bytearray(b"a"), b"a"), (memoryview(b"b"), b"b")]),
        ("DATE", [(np.datetime64("2024-07-01"), NOON.date()), (pd.Timestamp("2024-07-01"), NOON.date())]),
        (
            "DATETIME",
            [
                (NOON.replace(hour=14, tzinfo=timezone(timedelta(hours=2))), NOON),
                (pd.Timestamp("2024-07-01 08:00", tz="America/New_York"), NOON),
                (np.datetime64("2024-07-01T12:00", "ns"), NOON),
                (pd.NaT, None),
                (np.datetime64("NaT", "ns"), None),
            ],
        ),
    ],
)
def test_python_values_convert(opened, kind, pairs):
    table = table_of(opened, kind)
    table.insert(enumerate(given for given, _ in pairs))
    assert values_of(table) == [given if stored is ... else stored for given, stored in pairs]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (
            "INT",
            [
                2**31,
                1.5,
                math.inf,
                "x",
                Decimal("0.5"),
                Decimal("1E+999999999"),
                1j,
                time(),
                {},
                np.timedelta64(1, "ns"),
            ],
        ),
        ("LARGEINT", [2**127, -(2**127) - 1]),
        ("DECIMAL(5,2)", [1000, Decimal("999.995")]),
        ("DATE", [NOON]),
        ("DATETIME", [pd.Timestamp("2024-01-01 00:00:00.000000001"), np.datetime64(1, "ns"), timedelta(1)]),
        ("STRING", [b"\xff", object()]),
    ],
)
def test_values_that_would_be_changed_fail_their_row(opened, kind, values):
    result = table_of(opened, kind).insert(enumerate(values), check=False)
    assert [error.row for error in result.errors] == list(range(len(values)))


def test_a_date_that_python_lacks_is_an_error(opened):
    with pytest.raises(lechwe.UnsupportedError, match="0000-01-01"):
        opened.sql("SELECT CAST('0000-01-01' AS DATE)").fetchall()


def test_a_largeint_too_wide_for_arrow_is_an_error(opened):
    table = table_of(opened, "LARGEINT")
    table.insert((1, 2**127 - 1))
    with pytest.raises(Exception, match="38 digits"):
        table.scan().to_arrow()


LONG = "longer than twelve bytes"
ARROW_TYPES = [
    (pa.null(), [None], "varchar"),
    (pa.bool_(), [True, False, False], "boolean"),
    (pa.int8(), [-128], "tinyint"),
    (pa.uint8(), [255], "smallint"),
    (pa.uint16(), [65535], "int"),
    (pa.uint32(), [2**32 - 1], "bigint"),
    (pa.uint64(), [2**64 - 1], "largeint"),
    (pa.float16(), [0.5, -65504.0, 2.0**-24, math.inf], "float"),
    (pa.float32(), [0.25], "float"),
    (pa.decimal32(9, 2), [Decimal("-1.25")], "decimal(9,2)"),
    (pa.decimal64(18, 2), [Decimal("-1.25")], "decimal(18,2)"),
    (pa.decimal256(38, 1), [Decimal("-" + "9" * 37 + ".9")], "decimal(38,1)"),
    (pa.date32(), [date(1, 1, 1)], "date"),
    (pa.date64(), [date(1969, 12, 31)], "date"),
    *((pa.timestamp(unit), [NOON, datetime(1960, 1, 1)], "datetime") for unit in ("s", "ms", "us", "ns")),
    *((kind, ["", "é", LONG], "varchar") for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(
        (kind, [b"", LONG.encode()], "varbinary")
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    (pa.binary(2), [b"ab", b"\0\0"], "varbinary"),
    (pa.dictionary(pa.int8(), pa.string()), ["b", LONG, "b"], "varchar"),
    (pa.dictionary(pa.uint32(), pa.int64()), [7, -1, 7], "bigint"),
]


@pytest.mark.parametrize(("arrow_type", "some", "kind"), ARROW_TYPES, ids=lambda value: str(value)[:30])
def test_arrow_types_sliced_and_chunked(opened, arrow_type, some, kind):
    values = [*some, None] * 11
    array = pa.array(values, arrow_type)
    data = keyed(pa.chunked_array([array[3:14], array[:0], array[9:]])).slice(1)
    table = opened.create_table("t", data, key="k")
    assert table.columns[1].type.startswith(kind)
    assert values_of(table) == values[4:14] + values[9:]


@pytest.mark.parametrize(
    ("array", "name"),
    [
        (pa.array([[1]]), "list"),
        (pa.array([{"a": 1}]), "struct"),
        (pa.array([time()]), "time of day"),
        (pa.array([timedelta(1)]), "duration"),
        (pa.array([Decimal(1)], pa.decimal256(50, 0)), "decimal256"),
        (pa.array(pd.period_range("2024", periods=1, freq="M")), "pandas.period"),
    ],
)
def test_other_arrow_types_are_refused_by_name(opened, array, name):
    with pytest.raises(lechwe.UnsupportedError, match=f"'v'.*{name}"):
        opened.create_table("t", keyed(array))


def test_arrow_rows_fail_one_by_one(opened):
    table = table_of(opened, "DATETIME")
    for write in (table.insert, table.upsert, table.update):
        result = write(keyed(pa.array([1000, 1001, None], pa.timestamp("ns"))), check=False)
        assert (result.applied, [error.row for error in result.errors]) == (2, [1])
        assert "finer than a microsecond" in result.errors[0].message
    with pytest.raises(lechwe.WriteError):
        table.delete(pl.DataFrame({"k": [0, 5]}))
    assert table.scan().fetchall() == [(2, None)]
    with pytest.raises(lechwe.Error, match="extra"):
        table.upsert(pd.DataFrame({"k": [1], "extra": [1]}))


def test_row_numbers_count_across_batches(opened):
    values = np.zeros(600_000)
    values[[0, 300_000, 599_999]] = 0.5
    result = table_of(opened, "INT").upsert(keyed(values), check=False)
    assert (result.applied, [error.row for error in result.errors]) == (599_997, [0, 300_000, 599_999])


def test_nan_is_missing_in_pandas_and_a_value_elsewhere(opened):
    table = table_of(opened, "DOUBLE")
    table.insert(pd.DataFrame({"k": [0], "v": [math.nan]}))
    table.insert(pl.DataFrame({"k": [1, 2], "v": [math.nan, None]}))
    table.insert({"k": 3, "v": math.nan})
    assert repr(values_of(table)) == "[None, nan, None, nan]"


def test_a_pandas_frame_in_and_out(opened):
    frame = pd.DataFrame(
        {
            "big": pd.array([2**62 + 1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "kind": pd.Categorical(["b", None], categories=["a", "b"]),
            "at": pd.to_datetime(["2024-07-01 14:00", None]).tz_localize("Europe/Oslo").as_unit("ns"),
            "text": ["é", np.nan],
            "huge": [2**70, None],
            7: [1, 2],
        },
        index=pd.Index(["x", "y"], name="id"),
    )
    table = opened.create_table("t", frame, key="id")
    assert table.get("x") == {
        "id": "x",
        "big": 2**62 + 1,
        "flag": True,
        "kind": "b",
        "at": NOON,
        "text": "é",
        "huge": 2**70,
        "7": 1,
    }
    assert list(table.get("y").values()) == ["y", None, None, None, None, None, None, 2]
    back = table.scan(ordered=True).to_pandas()
    assert [str(back[name].dtype) for name in ("big", "flag", "at", "7")] == [
        "Int64",
        "boolean",
        "datetime64[us]",
        "int64",
    ]
    assert back["big"][0] == 2**62 + 1
    assert table.scan(limit=0).to_pandas().shape == (0, 8)


def test_the_pandas_index(opened):
    def names(frame):
        opened.sql("DROP TABLE IF EXISTS t")
        return [column.name for column in opened.create_table("t", frame).columns]

    frame = pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"], "c": [0.0, 1.0, 2.0]})
    assert names(frame) == names(frame[frame.a != 2]) == ["a", "b", "c"]
    assert names(frame.set_index("a", drop=False)) == ["a", "b", "c"]
    assert names(frame.set_index(["c", "b"])) == ["c", "b", "a"]
    assert names(frame.rename_axis("n")) == ["n", "a", "b", "c"]
    with pytest.raises(lechwe.InvalidError, match=r"index.*has no name"):
        names(frame.set_axis(pd.date_range("2024", periods=3)))
    with pytest.raises(lechwe.InvalidError, match="'mixed'"):
        names(pd.DataFrame({"mixed": [1, "a"]}))


@pytest.mark.parametrize(
    "mixed",
    [[NOON.date(), NOON], [NOON, pd.Timestamp(1)], [2**53 + 1, 0.5]],
    ids=["date and time", "nanoseconds", "rounded integer"],
)
def test_a_pandas_column_of_objects_loses_nothing(opened, mixed):
    with pytest.raises(lechwe.InvalidError, match="'v'"):
        opened.create_table("t", pd.DataFrame({"v": pd.Series(mixed, dtype=object)}))


def test_a_polars_frame(opened):
    frame = pl.DataFrame(
        {
            "text": [LONG, None],
            "kind": pl.Series(["b", None], dtype=pl.Categorical),
            "level": pl.Series(["hi", "lo"], dtype=pl.Enum(["lo", "hi"])),
            "at": pl.Series([NOON.replace(tzinfo=UTC), None]).dt.convert_time_zone("Asia/Tokyo"),
            "wide": pl.Series([-(2**100), None], dtype=pl.Int128),
            "nothing": [None, None],
            "id": [1, 2],
        }
    )
    table = opened.create_table("t", frame.lazy(), key="id")
    assert table.get(1) == {
        "id": 1,
        "text": LONG,
        "kind": "b",
        "level": "hi",
        "at": NOON,
        "wide": -(2**100),
        "nothing": None,
    }
    with pytest.raises(lechwe.InvalidError, match="Python objects"):
        table.upsert(pl.DataFrame({"id": [1], "text": [object()]}))


def test_making_tables(opened):
    data = pa.table({"v": [1, 2, 3], "b": ["x", "x", "y"], "a`": [1, 1, None]})
    assert opened.create_table("plain", data).model == "duplicate"
    with pytest.raises(lechwe.AlreadyExistsError):
        opened.create_table("plain", data)
    with pytest.raises(lechwe.InvalidError, match="Row 2"):
        opened.create_table("t`", data, key=["b", "a`"])
    with pytest.warns(UserWarning, match="1 of 3 rows were replaced"):
        table = opened.create_table("t`", data, key="b")
    assert (table.model, table.key, table.get("x")["v"]) == ("primary", ["b"], 2)
    assert opened.create_table("empty", data.schema, key="v").scan().fetchall() == []
    assert len(opened.create_table("copy", opened.sql("SELECT * FROM plain"), key="v").scan().fetchall()) == 3
    with pytest.raises(TypeError, match="DataFrame"):
        opened.create_table("other", [{"a": 1}])


def test_a_stream_that_fails_leaves_nothing(opened):
    def batches():
        yield keyed([1]).to_batches()[0]
        raise RuntimeError("the source broke")

    table = table_of(opened, "BIGINT")
    with pytest.raises(lechwe.InvalidError, match="the source broke"):
        table.upsert(pa.RecordBatchReader.from_batches(keyed([1]).schema, batches()))
    assert values_of(table) == []


def test_every_library_reads_a_result_once(opened):
    table = opened.create_table("t", keyed(np.arange(200_000)), key="k")
    readers = [
        lambda rows: pa.table(rows).num_rows,
        lambda rows: len(pl.DataFrame(rows)),
        lambda rows: len(pd.DataFrame.from_arrow(rows)),
        lambda rows: duckdb.sql("SELECT count(DISTINCT v) FROM rows").fetchall()[0][0],
    ]
    for read in readers:
        for rows in (table.scan(), opened.sql("SELECT * FROM t")):
            assert read(rows) == 200_000
            with pytest.raises(Exception, match="already read"):
                read(rows)
            with pytest.raises(lechwe.InvalidError, match="already read"):
                rows.fetchall()
    rows = table.scan()
    rows.fetchone()
    with pytest.raises(lechwe.InvalidError, match="already read"):
        rows.to_arrow()


def test_arrow_data_outlives_its_database(opened):
    table = opened.create_table("t", keyed(["a"]), key="k")
    data, unread = table.scan().to_arrow(), pa.RecordBatchReader.from_stream(table.scan())
    opened.close()
    assert data.to_pylist() == [{"k": 0, "v": "a"}]
    with pytest.raises(pa.ArrowInvalid, match="closed"):
        unread.read_all()


def test_a_column_is_keys_and_never_rows(opened):
    table = opened.create_table("t", keyed(list("abcde")), key="k")
    columns = [pd.Series([0]), pl.Series([1]), pa.array([2]), pa.chunked_array([[3]]), np.array([4])]
    assert [table.get_many(keys)[0]["v"] for keys in columns] == list("abcde")
    for column in columns[:-1]:
        with pytest.raises(TypeError, match="as a frame"):
            table.upsert(column)
    with pytest.raises(TypeError, match="one column"):
        table.get_many(pd.DataFrame({"k": [1]}))
    assert [table.delete(keys).applied for keys in columns] == [1] * 5


def test_pandas_objects_make_columns_that_take_more_of_them(opened):
    first, second = uuid.UUID(int=1), uuid.UUID(int=2)
    table = opened.create_table("t", pd.DataFrame({"k": [first], "v": [Decimal("0.50")]}), key="k")
    table.insert({"k": second, "v": Decimal("123456.78")})
    assert [row["v"] for row in table.get_many([first, second])] == [Decimal("0.50"), Decimal("123456.78")]
