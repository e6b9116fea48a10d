#include "sql/dialect/kernels.h"

#include <cmath>
#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/types/blob.hpp>
#include <unordered_set>

#include "base/text.h"
#include "schema/value.h"
#include "sql/dialect/date_text.h"
#include "sql/dialect/row_loop.h"
#include "sql/dialect/text_functions.h"
#include "sql/dialect/wide_arithmetic.h"

namespace lechwe {
namespace {

using Id = duckdb::LogicalTypeId;
using Text = std::string_view;
using std::optional;

// Bytes offered as text. DuckDB's text is always UTF-8, so a kernel that makes this can fail.
struct CheckedText : std::string {
  explicit CheckedText(std::string bytes) : std::string(std::move(bytes)) {
    if (!duckdb::Value::StringIsValid(*this)) {
      throw duckdb::InvalidInputException("text that is not UTF-8 is not supported");
    }
  }
};

template <class T>
constexpr Id kIdOf = std::is_convertible_v<T, Text> ? Id::VARCHAR
                     : std::is_same_v<T, bool>      ? Id::BOOLEAN
                     : std::is_same_v<T, int32_t>   ? Id::INTEGER
                     : std::is_same_v<T, int64_t>   ? Id::BIGINT
                     : std::is_same_v<T, Int128>    ? Id::HUGEINT
                     : std::is_same_v<T, float>     ? Id::FLOAT
                     : std::is_same_v<T, double>    ? Id::DOUBLE
                     : std::is_same_v<T, Date>      ? Id::DATE
                     : std::is_same_v<T, DateTime>  ? Id::TIMESTAMP
                     : std::is_same_v<T, Interval>  ? Id::INTERVAL
                                                    : Id::INVALID;
template <class T>
constexpr Id kIdOf<optional<T>> = kIdOf<T>;

template <auto kFunction, class Return, class... Parameters>
consteval Kernel Describe(Text name, Return (*)(Parameters...)) {
  static_assert(kIdOf<Return> != Id::INVALID && ((kIdOf<Parameters> != Id::INVALID) && ...));
  const auto run = [](duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
    ForEachRow<Parameters...>(arguments, result, kFunction);
  };
  return {name, run, sizeof...(Parameters), {kIdOf<Parameters>...}, kIdOf<Return>};
}

// The kernel that applies a function, or a lambda, to each row. Its types are the function's.
template <auto kFunction>
consteval Kernel Of(Text name) {
  return Describe<kFunction>(name, +kFunction);
}

consteval Kernel Throwing(Kernel kernel) {
  kernel.can_throw = true;
  return kernel;
}

// For a first parameter that may be text or binary.
consteval Kernel OfBytes(Kernel kernel) {
  kernel.parameters[0] = Id::ANY;
  return kernel;
}

// The extremes of a sum, difference or product lie at those of its operands. With them DuckDB sums in 64
// bits.
template <class Operation>
duckdb::unique_ptr<duckdb::BaseStatistics> RangeOfResults(duckdb::ClientContext&,
                                                          duckdb::FunctionStatisticsInput& input) {
  using Range = duckdb::NumericStats;
  const duckdb::BaseStatistics& a = input.child_stats[0];
  const duckdb::BaseStatistics& b = input.child_stats[1];
  if (!Range::HasMinMax(a) || !Range::HasMinMax(b)) return nullptr;
  duckdb::BaseStatistics result = Range::CreateEmpty(duckdb::LogicalType::BIGINT);
  for (const int64_t x : {Range::GetMin<int32_t>(a), Range::GetMax<int32_t>(a)}) {
    for (const int64_t y : {Range::GetMin<int32_t>(b), Range::GetMax<int32_t>(b)}) {
      result.UpdateNumericStats<int64_t>(Operation()(x, y));
    }
  }
  result.CombineValidity(a, b);
  return result.ToUnique();
}

// Two INTs give a BIGINT, which cannot overflow.
template <class Operation>
consteval Kernel OfInts(Text name) {
  const auto run = [](duckdb::DataChunk& operands, duckdb::ExpressionState&, duckdb::Vector& result) {
    duckdb::BinaryExecutor::Execute<int32_t, int32_t, int64_t>(operands.data[0], operands.data[1], result,
                                                               operands.size(), Operation());
  };
  return {name, run, 2, {Id::INTEGER, Id::INTEGER}, Id::BIGINT, false, RangeOfResults<Operation>};
}

constexpr int64_t kDaysBefore1970 = 719'528;
constexpr int64_t kLastUnixSecond = 253'402'243'199;
constexpr size_t kMaxGroupConcatBytes = 1024;

optional<double> Finite(double x) { return std::isfinite(x) ? optional(x) : std::nullopt; }

optional<std::string> FormatUnixTime(int64_t seconds, Text format) {
  if (seconds < 0 || seconds > kLastUnixSecond) return std::nullopt;
  return FormatDateTime({seconds * kMicrosPerSecond}, format);
}

int64_t UnixSeconds(DateTime time) {
  const int64_t seconds = time.micros / kMicrosPerSecond;
  return seconds < 0 || seconds > kLastUnixSecond ? 0 : seconds;
}

int32_t YearAndWeek(DateTime time, int64_t mode) {
  const YearWeek found = WeekOf(time, mode, true);
  return found.year * 100 + found.week;
}

optional<Date> LastDayOfPeriod(DateTime time, Interval length) {
  return StartOfPeriod(time, length).and_then([&](DateTime start) {
    // The start of the next period would be out of range in 9999.
    const optional<DateTime> last_month = AddInterval(start, {.months = length.months - 1});
    if (!last_month) return optional<Date>();
    const int days = duckdb::Date::MonthDays(CivilOf(*last_month).year, CivilOf(*last_month).month);
    return DateFromDays(DateOf(*last_month).days + days - 1);
  });
}

optional<Date> NearestWeekday(DateTime time, Text name, int direction) {
  const optional<int> wanted = DaysSinceMondayOf(name);
  if (!wanted) throw duckdb::InvalidInputException(QuoteForMessage(name) + " is not a day of the week");
  const int ahead = (*wanted - DaysSinceMonday(DateOf(time))) * direction;
  return DateFromDays(int64_t{DateOf(time).days} + int64_t{direction} * ((ahead + 6) % 7 + 1));
}

optional<CheckedText> FromBase64(Text text) {
  try {
    const duckdb::string_t encoded(text.data(), static_cast<uint32_t>(text.size()));
    std::string bytes(duckdb::Blob::FromBase64Size(encoded), '\0');
    duckdb::Blob::FromBase64(encoded, duckdb::data_ptr_cast(bytes.data()), bytes.size());
    return bytes.empty() ? std::nullopt : optional(CheckedText(std::move(bytes)));
  } catch (const duckdb::ConversionException&) {
    return std::nullopt;
  }
}

int64_t SumAsBigInt(Int128 sum) {
  if (sum == static_cast<int64_t>(sum)) return static_cast<int64_t>(sum);
  throw duckdb::OutOfRangeException("sum overflows BIGINT: cast its argument to LARGEINT");
}

// Joins the values that list() gathered: (values, separator, whether to drop repeats).
void GroupConcat(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  duckdb::UnifiedVectorFormat values;
  duckdb::ListVector::GetEntry(arguments.data[0])
      .ToUnifiedFormat(duckdb::ListVector::GetListSize(arguments.data[0]), values);
  ForEachRow<duckdb::list_entry_t, Text, bool>(
      arguments, result, [&](auto list, Text separator, bool distinct) {
        optional<std::string> joined;
        std::unordered_set<Text> seen;
        for (size_t i = 0; i < list.length && (!joined || joined->size() <= kMaxGroupConcatBytes); ++i) {
          const size_t at = values.sel->get_index(list.offset + i);
          if (!values.validity.RowIsValid(at)) continue;
          const Text value = ReadValue<Text>(values, at);
          if (distinct && !seen.insert(value).second) continue;
          (joined ? joined->append(separator) : joined.emplace()).append(value);
        }
        if (joined && joined->size() > kMaxGroupConcatBytes) {
          size_t end = kMaxGroupConcatBytes;
          while ((static_cast<unsigned char>((*joined)[end]) & 0xC0) == 0x80) --end;
          joined->resize(end);
        }
        return joined;
      });
}

template <TypeKind kKind, class T>
std::string TextOf(T value) {
  return FormatValue({.kind = kKind}, MakeValue(value));
}

constexpr auto kKernels = std::to_array<Kernel>({
    // Casts.
    Of<IntegerFromText>("_text_to_largeint"),
    Of<[](Text text) {
      return IntegerFromText(text).and_then([](Int128 n) {
        return n == static_cast<int64_t>(n) ? optional(static_cast<int64_t>(n)) : std::nullopt;
      });
    }>("_text_to_bigint"),
    Of<DoubleFromText>("_text_to_double"),
    Of<BooleanFromText>("_text_to_boolean"),
    Of<DateTimeFromText>("_text_to_datetime"),
    Of<[](Text text) { return SplitNumber(TrimSpaces(text)) ? optional(text) : std::nullopt; }>(
        "_text_if_number"),
    Of<DateTimeFromDigits>("_digits_to_datetime"),
    Of<DigitsOf>("_datetime_to_digits"),
    Of<[](DateTime time) { return DigitsOf(time) / 1'000'000; }>("_date_to_digits"),
    Of<TextOf<TypeKind::kFloat, float>>("_float_to_text"),
    Of<TextOf<TypeKind::kDouble, double>>("_double_to_text"),
    Of<[](Date date) { return TextOf<TypeKind::kDate>(date.days); }>("_date_to_text"),
    Of<[](DateTime time) { return TextOf<TypeKind::kDateTime>(time.micros); }>("_datetime_to_text"),
    Throwing(OfBytes(Of<[](Text bytes) { return CheckedText(std::string(bytes)); }>("_binary_to_text"))),

    // Numbers.
    OfInts<std::plus<int64_t>>("_add_ints"),
    OfInts<std::minus<int64_t>>("_subtract_ints"),
    OfInts<std::multiplies<int64_t>>("_multiply_ints"),
    {"_add_decimals", AddDecimals, 2, {Id::ANY, Id::ANY}, Id::DECIMAL},
    {"_subtract_decimals", SubtractDecimals, 2, {Id::ANY, Id::ANY}, Id::DECIMAL},
    {"_multiply_decimals", MultiplyDecimals, 2, {Id::ANY, Id::ANY}, Id::DECIMAL},
    {"_divide_decimals", DivideDecimals, 2, {Id::ANY, Id::ANY}, Id::DECIMAL},
    {"_int_divide_decimals", IntDivideDecimals, 2, {Id::ANY, Id::ANY}, Id::HUGEINT},
    Throwing(Of<SumAsBigInt>("_sum_as_bigint")),
    Of<[](double x) { return Finite(std::log(x)); }>("ln"),
    Of<[](double x) { return Finite(std::log(x)); }>("log"),
    Of<[](double base, double x) {
      return std::isgreater(base, 0.0) ? Finite(std::log(x) / std::log(base)) : std::nullopt;
    }>("log"),
    Of<[](double x) { return Finite(std::log2(x)); }>("log2"),
    Of<[](double x) { return Finite(std::log10(x)); }>("log10"),
    Of<[](double x) { return Finite(std::exp(x)); }>("exp"),
    Of<[](double x) { return Finite(std::sqrt(x)); }>("sqrt"),
    Of<[](double x) { return Finite(x * x); }>("square"),
    Of<[](double x, double y) { return Finite(std::pow(x, y)); }>("pow"),
    Of<[](double x, double y) { return Finite(std::fmod(x, y)); }>("fmod"),
    Of<[](double x) { return Finite(std::asin(x)); }>("asin"),
    Of<[](double x) { return Finite(std::acos(x)); }>("acos"),
    Of<[](double x) { return Finite(1 / std::tan(x)); }>("cot"),
    Of<[](double x) { return Finite(std::sinh(x)); }>("sinh"),
    Of<[](double x) { return Finite(std::cosh(x)); }>("cosh"),
    Of<ConvertBase>("conv"),

    // Text.
    OfBytes(Of<[](Text bytes) { return static_cast<int32_t>(bytes.size()); }>("_byte_length")),
    Of<[](Text text) { return text.empty() ? 0 : int32_t{static_cast<unsigned char>(text[0])}; }>("ascii"),
    Throwing(Of<[](int64_t code) { return CheckedText({static_cast<char>(code)}); }>("char")),
    Of<[](Text text) { return LowerAscii(text); }>("lower"),
    Of<UpperAscii>("upper"),
    Of<ReverseText>("_reverse"),
    Of<Substring>("_substring"),
    Of<[](Text text, int64_t length) { return Substring(text, 1, length); }>("left"),
    Of<Right>("right"),
    Of<SubstringIndex>("substring_index"),
    Of<SplitPart>("split_part"),
    Of<[](Text needle, Text text) { return Locate(needle, text, 1); }>("locate"),
    Of<Locate>("locate"),
    Of<[](Text text, Text needle) { return PositionOfOccurrence(text, needle, 1); }>("strpos"),
    Of<PositionOfOccurrence>("strpos"),
    Of<FindInSet>("find_in_set"),
    Of<[](Text a, Text b) { return std::clamp(a.compare(b), -1, 1); }>("strcmp"),
    Of<[](Text text, int64_t length) { return PadLeft(text, length, " "); }>("lpad"),
    Of<PadLeft>("lpad"),
    Of<[](Text text, int64_t length) { return PadRight(text, length, " "); }>("rpad"),
    Of<PadRight>("rpad"),
    Of<RepeatText>("repeat"),
    Of<[](int64_t count) { return count < 0 ? std::nullopt : RepeatText(" ", count); }>("space"),
    Throwing(Of<[](Text digits) { return CheckedText(BytesFromHex(digits)); }>("unhex")),
    Throwing(Of<FromBase64>("from_base64")),
    {"_group_concat", GroupConcat, 3, {Id::ANY, Id::VARCHAR, Id::BOOLEAN}, Id::VARCHAR},

    // Dates.
    Of<Repeat>("_repeat_interval"),
    Of<AddInterval>("_add_interval"),
    Of<SubtractInterval>("_subtract_interval"),
    Of<UnitsBetween>("_units_between"),
    Of<UnitsThatFit>("_units_that_fit"),
    Of<StartOfPeriod>("_start_of_period"),
    Of<EndOfPeriod>("_end_of_period"),
    Of<LastDayOfPeriod>("_last_day_of_period"),
    Of<ScanDateTime>("_scan_datetime"),
    Of<UnixSeconds>("_unix_seconds"),
    Of<FormatDateTime>("date_format"),
    Of<[](int64_t seconds) { return FormatUnixTime(seconds, "%Y-%m-%d %T"); }>("from_unixtime"),
    Of<FormatUnixTime>("from_unixtime"),
    Of<[](DateTime a, DateTime b) { return DateOf(a).days - DateOf(b).days; }>("datediff"),
    Of<[](DateTime time) { return DateOf(time).days + kDaysBefore1970; }>("to_days"),
    Of<[](int32_t days) { return DateFromDays(days - kDaysBefore1970); }>("from_days"),
    Of<MakeDate>("makedate"),
    Of<[](DateTime time) { return (DaysSinceMonday(DateOf(time)) + 1) % 7 + 1; }>("dayofweek"),
    Of<[](DateTime time) { return DaysSinceMonday(DateOf(time)); }>("weekday"),
    Of<[](DateTime time) { return CivilOf(time).microsecond; }>("microsecond"),
    Of<[](DateTime time) { return WeekOf(time, 0, false).week; }>("week"),
    Of<[](DateTime time, int64_t mode) { return WeekOf(time, mode, false).week; }>("week"),
    Of<[](DateTime time) { return YearAndWeek(time, 0); }>("yearweek"),
    Of<YearAndWeek>("yearweek"),
    Throwing(Of<[](DateTime time, Text day) { return NearestWeekday(time, day, 1); }>("next_day")),
    Throwing(Of<[](DateTime time, Text day) { return NearestWeekday(time, day, -1); }>("previous_day")),
    Of<[](DateTime a, DateTime b) {
      return FormatDuration(UnitsBetween({.micros = kMicrosPerSecond}, b, a));
    }>("timediff"),
    Of<FormatDuration>("sec_to_time"),
    Of<ScanDuration>("time_to_sec"),
});

void AppendQuoted(Text text, std::string& out) {
  out += '"';
  for (const char c : text) out.append(c == '"' || c == '\\' ? "\\" : "") += c;
  out += '"';
}

void AppendMember(const duckdb::Value& value, std::string& out) {
  const auto append_all = [&](char open, const duckdb::vector<duckdb::Value>& members, char close,
                              auto append) {
    out += open;
    for (size_t i = 0; i < members.size(); ++i) {
      if (i > 0) out += ',';
      append(members[i], i);
    }
    out += close;
  };
  if (value.IsNull()) {
    out += "null";
    return;
  }
  switch (value.type().id()) {
    case Id::LIST:
      return append_all('[', duckdb::ListValue::GetChildren(value), ']',
                        [&](const duckdb::Value& element, size_t) { AppendMember(element, out); });
    case Id::MAP:
      return append_all('{', duckdb::MapValue::GetChildren(value), '}',
                        [&](const duckdb::Value& entry, size_t) {
                          AppendMember(duckdb::StructValue::GetChildren(entry)[0], out);
                          AppendMember(duckdb::StructValue::GetChildren(entry)[1], out += ':');
                        });
    case Id::STRUCT:
      return append_all('{', duckdb::StructValue::GetChildren(value), '}',
                        [&](const duckdb::Value& field, size_t i) {
                          const std::string& name = duckdb::StructType::GetChildName(value.type(), i);
                          AppendQuoted(name.empty() ? "col" + std::to_string(i + 1) : name, out);
                          AppendMember(field, out += ':');
                        });
    case Id::BOOLEAN: out += value.GetValue<bool>() ? '1' : '0'; return;
    case Id::FLOAT: out += TextOf<TypeKind::kFloat>(value.GetValue<float>()); return;
    case Id::DOUBLE: out += TextOf<TypeKind::kDouble>(value.GetValue<double>()); return;
    case Id::TIMESTAMP:
      return AppendQuoted(TextOf<TypeKind::kDateTime>(value.GetValueUnsafe<int64_t>()), out);
    default:
      if (!value.type().IsNumeric()) return AppendQuoted(value.ToString(), out);
      out += value.ToString();
  }
}

}  // namespace

duckdb::ScalarFunction Kernel::ToFunction() const {
  duckdb::ScalarFunction function(
      std::string(name.starts_with('_') ? "starrocks" : "starrocks_").append(name),
      {parameters.begin(), parameters.begin() + arity}, result, run);
  // Only the dialect builds calls of kernels. They are in the catalog so that DuckDB can copy a plan, which
  // it does by serialising it.
  using Data = duckdb::unique_ptr<duckdb::FunctionData>;
  function.SetBindCallback([](duckdb::ClientContext&, duckdb::ScalarFunction& called, auto&) -> Data {
    throw duckdb::BinderException("%s cannot be called directly", called.name);
  });
  function.SetSerializeCallback([](duckdb::Serializer&, auto, const duckdb::ScalarFunction&) {});
  function.SetDeserializeCallback([](duckdb::Deserializer&, duckdb::ScalarFunction&) { return Data(); });
  function.SetStatisticsCallback(statistics);
  if (can_throw) function.SetErrorMode(duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR);
  return function;
}

std::span<const Kernel> Kernels() { return kKernels; }

bool CastNestedToText(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
                      duckdb::CastParameters&) {
  const bool is_constant = source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  for (size_t row = 0; row < (is_constant ? 1 : count); ++row) {
    const duckdb::Value value = source.GetValue(row);
    optional<std::string> text;
    if (!value.IsNull()) AppendMember(value, text.emplace());
    WriteValue(text, result, duckdb::FlatVector::GetData(result), row);
  }
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  return true;
}

}  // namespace lechwe
