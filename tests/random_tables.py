"""Random columns for test_differential.py, in shapes that bring out every encoding."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

WORDS = [
    "",
    "a",
    "ab",
    "п",
    "é",
    "日本",
    "it's",
    '"',
    ",",
    " ",
    "%",
    "_",
    "\\",
    "\n",
    "https://example.org/",
    "Z\x7f",
]
FIRST_DAY, LAST_DAY = -719_528, 2_932_896
DAY_MICROS = 86_400_000_000


@dataclass(frozen=True)
class Kind:
    """A type's values, numbered from `least` to `most`. `spell` gives a number's value as CSV has it."""

    sql: str
    least: int
    most: int
    spell: Callable[[int], str] = str
    specials: tuple[str, ...] = ()

    def edges(self):
        numbers = [self.least, self.least + 1, self.most - 1, self.most, 0, 1]
        return [*map(self.spell, numbers), *self.specials]

    def literal(self, value):
        if value is None:
            return "NULL"
        if self.sql == "VARBINARY":
            return "x'" + value.replace("\\x", "") + "'"
        quoted = "'" + value.replace("'", "''") + "'"
        if self.is_text() or self.sql in ("DATE", "DATETIME"):
            return quoted
        if self.sql in ("FLOAT", "DOUBLE", "LARGEINT") or len(value) > 18:
            return f"CAST({quoted} AS {self.sql})"
        return value

    def is_text(self):
        return self.sql.startswith(("CHAR", "VARCHAR", "STRING"))


def integer(sql, bits):
    return Kind(sql, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimal(precision, scale):
    def spell(number):
        digits = f"{abs(number):0{scale + 1}}"
        return f"{'-' * (number < 0)}{digits[:-scale]}.{digits[-scale:]}"

    return Kind(f"DECIMAL({precision}, {scale})", 1 - 10**precision, 10**precision - 1, spell)


def floating(sql, code, bits, extremes):
    def spell(number):
        """Small numbers are prices. The others stand for their bits."""
        if abs(number) < 10**6:
            return repr(number / 100)
        [value] = struct.unpack(code, number.to_bytes(bits // 8, "little", signed=True))
        return "nan" if math.isnan(value) else repr(value)

    specials = ("nan", "inf", "-inf", "-0.0", *extremes, *("-" + text for text in extremes))
    return Kind(sql, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, spell, specials)


def spell_date(days):
    # Python has no year 0, but the calendar repeats after 400 years.
    shift = 400 if days < 0 else 0
    day = date(1970 + shift, 1, 1) + timedelta(days)
    return f"{day.year - shift:04}-{day.month:02}-{day.day:02}"


def spell_datetime(micros):
    days, rest = divmod(micros, DAY_MICROS)
    seconds, fraction = divmod(rest, 10**6)
    return f"{spell_date(days)} {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:06}"


def spell_words(number):
    return "".join(WORDS[int(digit, 16)] for digit in f"{number:x}")


def spell_bytes(number):
    return "".join(f"\\x{byte:02X}" for byte in number.to_bytes(number.bit_length() // 8 + 1))


KINDS = {
    "c_boolean": Kind("BOOLEAN", 0, 1, lambda number: "true" if number else "false"),
    "c_tinyint": integer("TINYINT", 8),
    "c_smallint": integer("SMALLINT", 16),
    "c_int": integer("INT", 32),
    "c_bigint": integer("BIGINT", 64),
    "c_largeint": integer("LARGEINT", 128),
    "c_float": floating("FLOAT", "<f", 32, ["3.4028234663852886e+38", "1.401298464324817e-45"]),
    "c_double": floating("DOUBLE", "<d", 64, ["1.7976931348623157e+308", "5e-324"]),
    "c_decimal4": decimal(4, 1),
    "c_decimal9": decimal(9, 2),
    "c_decimal18": decimal(18, 6),
    "c_decimal38": decimal(38, 10),
    "c_date": Kind("DATE", FIRST_DAY, LAST_DAY, spell_date),
    "c_datetime": Kind("DATETIME", FIRST_DAY * DAY_MICROS, (LAST_DAY + 1) * DAY_MICROS - 1, spell_datetime),
    "c_char": Kind("CHAR(12)", 0, 10**9 - 1, "id-{:09}".format, ("",)),
    "c_string": Kind(
        "STRING", 0, 2**40, spell_words, ("NULL", "\\N", "\U0010ffff", "z" * 300, "z" * 300 + "a")
    ),
    "c_page": Kind("STRING", 0, 10**6, lambda number: f"<p>{number}</p>" + "<br>filler" * 13),
    "c_binary": Kind("VARBINARY", 0, 2**70, spell_bytes, ("\\xFF" * 40, "\\x00\\x00")),
}


def random_stretch(dice, kind, rows):
    """Values of one shape."""
    span = min(kind.most - kind.least, 2 ** dice.choice([1, 4, 7, 12, 20, 31, 33, 62, 65, 128]))
    start = dice.choice([kind.least, kind.most - span, 0, 0, dice.randint(kind.least, kind.most - span)])
    start = min(start, kind.most - span)

    def draw(count):
        return [start + dice.randint(0, span) for _ in range(count)]

    match dice.choice(["random", "sorted", "steps", "constant", "runs", "few", "skewed"]):
        case "random":
            numbers = draw(rows)
        case "sorted":
            numbers = sorted(draw(rows), reverse=dice.random() < 0.3)
        case "steps":
            numbers = [start + min(span, row * max(1, span // rows)) for row in range(rows)]
        case "constant":
            numbers = draw(1) * rows
        case "runs":
            longest = dice.choice([5, 40, 900])
            numbers = []
            while len(numbers) < rows:
                numbers += draw(1) * dice.randint(1, longest)
        case "few":
            numbers = dice.choices(draw(dice.choice([2, 7, 60, 300])), k=rows)
        case "skewed":
            numbers = [start + min(span, int(dice.paretovariate(0.7))) for _ in range(rows)]
    spelled = {number: kind.spell(number) for number in set(numbers)}
    values = [spelled[number] for number in numbers[:rows]]

    edges = kind.edges()
    for replacements, shares in [(edges, [0, 0, 0, 0.001, 0.2]), ([None], [0, 0, 0, 0.001, 0.1, 0.9, 1])]:
        for row in dice.sample(range(rows), math.ceil(rows * dice.choice(shares))):
            values[row] = dice.choice(replacements)
    return values


def random_column(dice, kind, rows):
    """One shape throughout, or several in turn, so that a column's pages differ."""
    values = []
    while len(values) < rows:
        values += random_stretch(dice, kind, min(rows - len(values), dice.choice([9_000, 20_000, rows])))
    return values
