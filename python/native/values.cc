#include "values.h"

#include <array>
#include <charconv>

namespace lechwe::python {
namespace {

constexpr int kMostDecimalDigits = 38;

// The stable interface has no functions for these types. Kept until the process ends.
struct ValueTypes {
  PyObject* date;
  PyObject* datetime;
  PyObject* decimal;
  PyObject* epoch;
  PyObject* simplify;
  // Names of attributes.
  PyObject* days;
  PyObject* seconds;
  PyObject* microseconds;
  PyObject* toordinal;
  PyObject* tzinfo;
} types;

constexpr int64_t kOrdinalOf1970 = 719'163;

Ref Attribute(PyObject* object, PyObject* name) { return Ref(PyObject_GetAttr(object, name)); }
int64_t IntegerOf(const Ref& value) { return Checked(PyLong_AsLongLong(value.get())); }

Ref MakeLargeInteger(Int128 value) {
  if (value == static_cast<int64_t>(value)) return MakeInteger(static_cast<int64_t>(value));
  return Ref(PyLong_FromString(ValueView(value).ToString().c_str(), nullptr, 10));
}

// Dates and times are made from their pickled state: one argument, and so the quickest way in.
Ref MakeTime(const ValueView& value) {
  const auto time = value.As<DateTime>();
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  const int year = static_cast<int>(date.year());
  if (year < 1 || year > 9999) {
    throw Error(ErrorKind::kUnsupported,
                "Python has no date " + value.ToString() + ": cast it to text, or read it as Arrow");
  }
  const int64_t micros = clock.subseconds().count();
  const auto byte = [](auto number) { return static_cast<char>(static_cast<unsigned>(number)); };
  const std::array state = {byte(year >> 8),
                            byte(year),
                            byte(date.month()),
                            byte(date.day()),
                            byte(clock.hours().count()),
                            byte(clock.minutes().count()),
                            byte(clock.seconds().count()),
                            byte(micros >> 16),
                            byte(micros >> 8),
                            byte(micros)};
  const bool is_date = value.kind() == TypeKind::kDate;
  const Ref bytes(PyBytes_FromStringAndSize(state.data(), is_date ? 4 : std::ssize(state)));
  return Call(is_date ? types.date : types.datetime, bytes.get());
}

DateTime DateTimeOf(PyObject* value) {
  const Ref since(PyNumber_Subtract(value, types.epoch));
  return DateTime(std::chrono::days(IntegerOf(Attribute(since.get(), types.days))) +
                  std::chrono::seconds(IntegerOf(Attribute(since.get(), types.seconds))) +
                  std::chrono::microseconds(IntegerOf(Attribute(since.get(), types.microseconds))));
}

// Reads what str() makes of a finite Decimal, such as -1.50 or 1.2E+7. Nothing if it needs too many digits.
std::optional<Decimal> ParseDecimal(std::string_view text) {
  int64_t scale = 0;
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::from_chars(text.data() + mark + 2, text.data() + text.size(), scale);
    if (text[mark + 1] == '+') scale = -scale;
    text = text.substr(0, mark);
  }
  if (const size_t point = text.find('.'); point != std::string_view::npos) scale += text.size() - point - 1;
  if (std::abs(scale) > kMostDecimalDigits) return {};
  Int128 digits = 0;
  int count = 0;
  const auto push = [&](int digit) {
    if (digits != 0 || digit != 0) ++count;
    if (count <= kMostDecimalDigits) digits = digits * 10 + digit;
  };
  for (const char c : text) {
    if (c != '-' && c != '.') push(c - '0');
  }
  for (; scale < 0; ++scale) push(0);
  if (count > kMostDecimalDigits) return {};
  return Decimal{text.starts_with('-') ? -digits : digits, static_cast<uint8_t>(scale)};
}

// Turns a TypeError or ValueError that is set into an Error, which fails one row and not the call.
[[noreturn]] void RethrowAsBadValue() {
  for (PyObject* kind : {PyExc_TypeError, PyExc_ValueError, PyExc_OverflowError}) {
    if (PyErr_ExceptionMatches(kind) == 0) continue;
    const Ref exception = TakeException();
    throw Error(ErrorKind::kInvalid, std::string(TextOf(Ref(PyObject_Str(exception.get())).get())));
  }
  throw Raised{};
}

}  // namespace

void ImportValueTypes() {
  const auto from = [](const char* module, const char* name) {
    return Ref(PyObject_GetAttrString(Ref(PyImport_ImportModule(module)).get(), name)).release();
  };
  const auto name = [](const char* text) { return Ref(PyUnicode_InternFromString(text)).release(); };
  types = {.date = from("datetime", "date"),
           .datetime = from("datetime", "datetime"),
           .decimal = from("decimal", "Decimal"),
           .epoch = from("lechwe._values", "EPOCH"),
           .simplify = from("lechwe._values", "simplify"),
           .days = name("days"),
           .seconds = name("seconds"),
           .microseconds = name("microseconds"),
           .toordinal = name("toordinal"),
           .tzinfo = name("tzinfo")};
}

Ref ToPython(const ValueView& value) {
  if (value.is_null()) return None();
  switch (value.kind()) {
    case TypeKind::kBoolean: return MakeBool(value.As<bool>());
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt:
    case TypeKind::kBigInt: return MakeInteger(value.As<int64_t>());
    case TypeKind::kLargeInt: return MakeLargeInteger(value.As<Int128>());
    case TypeKind::kFloat:
    case TypeKind::kDouble: return Ref(PyFloat_FromDouble(value.As<double>()));
    case TypeKind::kDecimal: return Call(types.decimal, MakeText(value.ToString()).get());
    case TypeKind::kDate:
    case TypeKind::kDateTime: return MakeTime(value);
    case TypeKind::kChar:
    case TypeKind::kVarchar: return MakeText(value.As<std::string_view>());
    case TypeKind::kVarbinary: break;
  }
  const auto bytes = value.As<std::string_view>();
  return Ref(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

std::string_view ValueList::KeepText(Ref text) { return TextOf(owners_.emplace_back(std::move(text)).get()); }

// A number too wide for any of our types goes as its text, which a DOUBLE or a text column still takes.
ValueView ValueList::ViewOfInteger(PyObject* value) {
  int overflow = 0;
  const int64_t small = Checked(PyLong_AsLongLongAndOverflow(value, &overflow));
  if (overflow == 0) return small;
  const Ref shifted(PyNumber_Rshift(value, MakeInteger(64).get()));
  const Int128 high = Checked(PyLong_AsLongLongAndOverflow(shifted.get(), &overflow));
  if (overflow != 0) return KeepText(Ref(PyObject_Str(value)));
  return (high << 64) | Checked(PyLong_AsUnsignedLongLongMask(value));
}

ValueView ValueList::ViewOfDecimal(PyObject* value) {
  const std::string_view text = KeepText(Ref(PyObject_Str(value)));
  const bool is_finite = text.find_first_of("IN") == std::string_view::npos;  // Infinity, NaN.
  if (!is_finite) return Checked(PyFloat_AsDouble(value));
  const std::optional<Decimal> decimal = ParseDecimal(text);
  return decimal ? ValueView(*decimal) : text;
}

std::optional<ValueView> ValueList::ViewOfPlain(PyObject* value) {
  const auto is = [&](void* type) { return Py_TYPE(value) == type; };
  if (is(&PyLong_Type)) return ViewOfInteger(value);
  if (is(&PyUnicode_Type)) return KeepText(Ref::To(value));
  if (value == Py_None) return ValueView();
  if (is(&PyFloat_Type)) return ValueView(PyFloat_AsDouble(value));
  if (is(&PyBool_Type)) return ValueView(value == Py_True);
  if (is(&PyBytes_Type)) return Binary{BytesOf(owners_.emplace_back(Ref::To(value)).get())};
  if (is(types.decimal)) return ViewOfDecimal(value);
  if (is(types.datetime) && Attribute(value, types.tzinfo).get() == Py_None) return DateTimeOf(value);
  if (!is(types.date)) return std::nullopt;
  const Ref ordinal(PyObject_CallMethodObjArgs(value, types.toordinal, nullptr));
  return Date(std::chrono::days(IntegerOf(ordinal) - kOrdinalOf1970));
}

void ValueList::Add(PyObject* value) {
  try {
    std::optional<ValueView> view = ViewOfPlain(value);
    if (!view) view = ViewOfPlain(Call(types.simplify, value).get());
    views_.push_back(view.value());
  } catch (const Raised&) {
    RethrowAsBadValue();
  }
}

void ValueList::AddKey(PyObject* key) {
  if (PyLong_CheckExact(key) || !(PyTuple_Check(key) || PyList_Check(key))) return Add(key);
  ForEach(key, [&](PyObject* part) { Add(part); });
}

void ValueList::Clear() {
  views_.clear();
  owners_.clear();
}

std::optional<uint64_t> CountOf(PyObject* count) {
  if (count == Py_None) return {};
  return Checked(PyLong_AsUnsignedLongLong(count));
}

std::optional<Timestamp> TimeOf(PyObject* ticks) {
  return CountOf(ticks).transform([](uint64_t count) { return Timestamp{count}; });
}

Ref MakeTicks(Timestamp time) { return Ref(PyLong_FromUnsignedLongLong(time.ticks)); }

}  // namespace lechwe::python
