"""Moments in a database's history, and the Python values that the extension does not know."""

import enum
import numbers
import sys
import uuid
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from lechwe._errors import InvalidError

EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_TICKS_PER_MICROSECOND = 4096


@dataclass(frozen=True, order=True)
class Timestamp:
    """A moment in a database's history. Finer than a datetime, it can fall between any two changes."""

    ticks: int

    def to_datetime(self) -> datetime:
        """Its microsecond, in UTC."""
        return EPOCH.replace(tzinfo=timezone.utc) + self.ticks // _TICKS_PER_MICROSECOND * _MICROSECOND


Moment = Timestamp | datetime


def ticks_of(moment: Moment) -> int:
    """A datetime stands for the end of its microsecond, and is in UTC unless it has a zone."""
    if isinstance(moment, Timestamp):
        return moment.ticks
    if not isinstance(moment, datetime):
        raise TypeError(f"a time must be a lechwe.Timestamp or a datetime, not {type(moment).__name__}")
    ticks = ((_in_utc(moment) - EPOCH) // _MICROSECOND + 1) * _TICKS_PER_MICROSECOND - 1
    if not 0 <= ticks < 2**64:
        raise InvalidError(f"the time {moment} is outside every table's history")
    return ticks


def _in_utc(time: datetime) -> datetime:
    plain = datetime(time.year, time.month, time.day, time.hour, time.minute, time.second, time.microsecond)
    return plain - (time.utcoffset() or timedelta())


def _too_fine(time: object) -> ValueError:
    return ValueError(f"the time {time} is finer than a microsecond: round it first")


def _simplify_numpy(numpy: Any, value: Any) -> object:
    if isinstance(value, numpy.datetime64):
        if numpy.isnat(value):
            return None
        rounded = value.astype("datetime64[us]")
        if rounded != value:
            raise _too_fine(value)
        is_day = numpy.datetime_data(value.dtype)[0] == "D"
        time = (value if is_day else rounded).item()
        if not isinstance(time, date):
            raise ValueError(f"the time {value} is outside the years 1 to 9999")
        return time
    if isinstance(value, numpy.floating):
        return float(value)
    if isinstance(value, numpy.timedelta64 | numpy.void | numpy.complexfloating):
        raise TypeError(f"no column holds a {type(value).__name__}")
    return simplify(value.item())


def simplify(value: Any) -> object:
    """As exactly None, a bool, int, float, Decimal, str, bytes, date or datetime with no zone."""
    # Whoever has such a value has imported its library.
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NaT or value is pandas.NA):
        return None
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        return _simplify_numpy(numpy, value)
    if isinstance(value, enum.Enum):
        return simplify(value.value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Decimal):
        return Decimal(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Timestamp):
        return _in_utc(value.to_datetime())
    if isinstance(value, datetime):
        if getattr(value, "nanosecond", 0):
            raise _too_fine(value)
        return _in_utc(value)
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    raise TypeError(f"no column holds a {type(value).__name__}")
