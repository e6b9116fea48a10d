"""Data frames in and out. Their libraries are imported only when they are asked for."""

import importlib
import sys
from datetime import date
from typing import Any, Protocol

from lechwe._errors import InvalidError
from lechwe._values import simplify


class ArrowStream(Protocol):
    """A DataFrame of pandas or Polars, a table or reader of pyarrow, a DuckDB relation, a lechwe.Result..."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> Any: ...


def need(library: str, purpose: str) -> Any:
    try:
        return importlib.import_module(library)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {library}: pip install {library}", name=library) from error


def _is_instance(value: object, library: str, name: str) -> bool:
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name, ()))


def _from_pandas(frame: Any) -> Any:
    pyarrow = need("pyarrow", "writing a pandas DataFrame")
    index = frame.index
    columns = list(frame.items())
    for level, name in reversed(list(enumerate(index.names))):
        values = index.get_level_values(level)
        if name is None:
            # Integers with no name only number the rows, as after a filter or a concat.
            if values.dtype.kind not in "iu" and len(values) > 0:
                raise InvalidError(
                    f"the DataFrame's index of {values.dtype} has no name, and would be lost: name it with "
                    "rename_axis(), or drop it with reset_index(drop=True)"
                )
        elif not any(
            name == other and values.equals(sys.modules["pandas"].Index(column)) for other, column in columns
        ):
            columns.insert(0, (name, values))
    arrays = []
    for name, column in columns:
        try:
            arrays.append(_pandas_array(pyarrow, column))
        except OverflowError:
            # Python's integers, of which some need more than 64 bits.
            arrays.append(_wide_integers(pyarrow, name, column))
        except (pyarrow.ArrowException, TypeError, ValueError) as error:
            raise InvalidError(f"column {name!r} cannot become Arrow: {error}") from error
    return pyarrow.table(arrays, names=[str(name) for name, _ in columns])


def _pandas_array(pyarrow: Any, column: Any) -> Any:
    array = pyarrow.array(column, from_pandas=True)
    if column.dtype != object:
        return array
    if pyarrow.types.is_decimal128(array.type):
        # pyarrow gives just the digits that these values need, and later ones would not fit.
        return array.cast(pyarrow.decimal128(18 if array.type.precision <= 9 else 38, array.type.scale))
    if getattr(array.type, "extension_name", None) == "arrow.uuid":
        return pyarrow.array(map(simplify, array.to_pylist()))
    if pyarrow.types.is_date(array.type) or pyarrow.types.is_timestamp(array.type):
        # pyarrow goes by the first of the objects, and would drop the others' hours or nanoseconds.
        if set(map(type, column.dropna())) <= {date}:
            return array
        times = [None if null else simplify(time) for time, null in zip(column, column.isna(), strict=True)]
        if len({type(time) for time in times if time is not None}) > 1:
            raise TypeError("it has both dates and times")
        return pyarrow.array(times)
    return array


def _wide_integers(pyarrow: Any, name: object, column: Any) -> Any:
    try:
        return pyarrow.array(column, pyarrow.decimal128(38, 0), from_pandas=True)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise InvalidError(f"column {name!r} has a number of over 38 digits: convert it to text") from error


def _is_column(data: object) -> bool:
    kinds = [("pandas", "Series"), ("polars", "Series"), ("pyarrow", "Array"), ("pyarrow", "ChunkedArray")]
    return any(_is_instance(data, *kind) for kind in kinds)


def plain_keys(keys: Any) -> Any:
    """A column's values as a list, or anything else as it is."""
    if not _is_column(keys):
        return keys
    return keys.to_pylist() if hasattr(keys, "to_pylist") else keys.to_list()


def stream_of(data: Any) -> object | None:
    """The capsule of an Arrow stream, or None if `data` is nothing of the kind."""
    if _is_column(data):
        raise TypeError(f"rows come as dicts or as a frame, not as one {type(data).__name__}")
    if _is_instance(data, "pandas", "DataFrame"):
        data = _from_pandas(data)
    elif _is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    elif _is_instance(data, "polars", "DataFrame"):
        # Polars would export the addresses of Python objects as bytes.
        for name, kind in data.schema.items():
            if kind == sys.modules["polars"].Object:
                raise InvalidError(f"column {name!r} holds Python objects, which Arrow cannot carry")
    elif _is_instance(data, "pyarrow.dataset", "Dataset"):
        data = data.scanner().to_reader()
    elif hasattr(data, "__arrow_c_array__") and not hasattr(data, "__arrow_c_stream__"):
        data = need("pyarrow", "writing an Arrow array").record_batch(data)
    export = getattr(data, "__arrow_c_stream__", None)
    return None if export is None else export()


def to_pandas(table: Any) -> Any:
    """Integers and booleans get a nullable dtype if they hold a NULL: floats would round large ones."""
    pandas, pyarrow = need("pandas", "to_pandas()"), need("pyarrow", "to_pandas()")
    nullable = {pyarrow.bool_(): pandas.BooleanDtype()}
    for bits in (8, 16, 32, 64):
        nullable[pyarrow.type_for_alias(f"int{bits}")] = pandas.api.types.pandas_dtype(f"Int{bits}")
    series = [column.to_pandas(types_mapper=nullable.get if column.null_count else None) for column in table]
    frame = pandas.DataFrame(dict(enumerate(series)))
    frame.columns = table.column_names
    return frame
