#include <algorithm>
#include <array>
#include <duckdb/transaction/meta_transaction.hpp>
#include <limits>
#include <numbers>

#include "schema/type.h"
#include "sql/bridge/statement_reads.h"
#include "sql/bridge/vectors.h"
#include "sql/dialect/call.h"
#include "sql/dialect/date_text.h"

namespace lechwe {
namespace {

using duckdb::LogicalType;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

// DuckDB's function of the same name and meaning, which only lacks StarRocks' implicit casts.
template <Id kType>
Bound NativeOn(Call& call) {
  return call.Native(call.name(), call.TakeAllAs(kType));
}

std::optional<int64_t> IntegerConstant(Call& call, size_t i) {
  std::optional<Value> value = call.ValueOf(i);
  if (!value || value->IsNull() || !value->type().IsIntegral() ||
      !value->DefaultTryCastAs(LogicalType::BIGINT)) {
    return std::nullopt;
  }
  return value->GetValue<int64_t>();
}

std::string TextConstant(Call& call, size_t i) {
  const std::optional<Value> value = call.ValueOf(i);
  if (!value) call.Refuse(call.name() + " with a varying argument " + std::to_string(i + 1));
  return value->ToString();
}

// Numbers.

Bound WholeNumber(Call& call, const std::string& native) {
  const LogicalType type = NumberTypeOf(call.type(0));
  if (type.IsIntegral()) return call.TakeAs(0, call.CommonType(type, LogicalType::BIGINT));
  return call.Convert(call.Native(native, ListOf(call.TakeAs(0, type))), LogicalType::BIGINT);
}

// round and truncate. A decimal gets exactly the places asked for.
Bound ToPlaces(Call& call, const std::string& native) {
  const LogicalType type = NumberTypeOf(call.type(0));
  if (type.id() != Id::DECIMAL) {
    if (call.size() == 1) return WholeNumber(call, native);
    return call.Native(native, ListOf(call.TakeAs(0, call.CommonType(type, LogicalType::BIGINT)),
                                      call.TakeAs(1, LogicalType::INTEGER)));
  }
  const std::optional<int64_t> wanted = call.size() == 1 ? 0 : IntegerConstant(call, 1);
  const auto widest = [](int scale) { return LogicalType::DECIMAL(kMaxDecimalPrecision, scale); };
  if (!wanted) {
    Bound rounded = call.Native(
        native, ListOf(call.TakeAs(0, LogicalType::DOUBLE), call.TakeAs(1, LogicalType::INTEGER)));
    return call.Convert(std::move(rounded), widest(DigitsIn(type).scale));
  }
  const auto places =
      static_cast<int>(std::clamp<int64_t>(*wanted, -kMaxDecimalPrecision, kMaxDecimalPrecision));
  Bound number = call.TakeAs(0, places < 0 ? widest(DigitsIn(type).scale) : type);
  return call.Convert(call.Native(native, ListOf(std::move(number), Constant(places))),
                      widest(std::max(places, 0)));
}

// Text.

// `||` gives NULL for NULL. Halving keeps the tree shallow.
Bound Concatenate(Call& call, size_t begin, size_t end) {
  if (end - begin == 1) return call.TakeAs(begin, LogicalType::VARCHAR);
  const size_t middle = (begin + end) / 2;
  return call.Native("||", ListOf(Concatenate(call, begin, middle), Concatenate(call, middle, end)));
}

Bound ConcatWithSeparator(Call& call) {
  if (call.size() != 2 || call.type(1).id() != Id::LIST) return NativeOn<Id::VARCHAR>(call);
  Bound items = call.TakeAs(1, LogicalType::LIST(LogicalType::VARCHAR));
  return call.Native("list_aggregate",
                     ListOf(std::move(items), Constant("string_agg"), call.TakeAs(0, Id::VARCHAR)));
}

Bound Substring(Call& call) {
  constexpr int64_t kLongest = std::numeric_limits<int32_t>::max();
  const int64_t position = IntegerConstant(call, 1).value_or(0);
  const int64_t length = call.size() == 2 ? kLongest : IntegerConstant(call, 2).value_or(0);
  BoundList arguments = ListOf(call.TakeAs(0, LogicalType::VARCHAR), call.Take(1));
  arguments.push_back(call.size() == 2 ? Constant(Value::BIGINT(kLongest)) : call.Take(2));
  const bool means_the_same = position > 0 && position <= kLongest && length > 0 && length <= kLongest;
  return means_the_same ? call.Native("substring", std::move(arguments))
                        : call.Run("_substring", std::move(arguments));
}

Bound Length(Call& call) {
  if (call.type(0).IsNested()) return call.Native("length", call.TakeAll());
  return call.Run("_byte_length", call.TakeAllAs(call.family(0) == Family::kBinary ? Id::BLOB : Id::VARCHAR));
}

// DuckDB would also strip other Unicode spaces.
Bound Trim(Call& call) {
  BoundList arguments = call.TakeAllAs(LogicalType::VARCHAR);
  if (arguments.size() == 1) arguments.push_back(Constant(" "));
  return call.Native(call.name(), std::move(arguments));
}

Bound Hex(Call& call) {
  const bool is_number = call.type(0).IsNumeric() || call.family(0) == Family::kBoolean;
  return call.Native("hex", call.TakeAllAs(is_number ? Id::BIGINT : Id::BLOB));
}

// In StarRocks' regular expressions a dot matches a line break too.
Bound WithFlags(Call& call, const std::string& native, size_t arguments_before_flags, const char* flags) {
  BoundList arguments;
  for (size_t i = 0; i < call.size(); ++i) {
    const bool is_group = i == 2 && native != "regexp_replace";
    arguments.push_back(is_group && !call.type(i).IsIntegral()
                            ? call.Take(i)
                            : call.TakeAs(i, is_group ? Id::INTEGER : Id::VARCHAR));
  }
  if (arguments.size() == arguments_before_flags) arguments.push_back(Constant(flags));
  return call.Native(native, std::move(arguments));
}

// Arrays.

Bound Reverse(Call& call) {
  if (call.type(0).id() != Id::LIST) return call.Run("_reverse", call.TakeAll());
  return call.Native("list_slice", ListOf(call.Take(0), Constant(-1), Constant(1), Constant(-1)));
}

// x[i]. StarRocks does not count from the end of an array.
Bound Element(Call& call) {
  if (call.type(0).id() == Id::MAP) return call.Native("map_extract_value", call.TakeAll());
  if (call.type(0).id() != Id::LIST) return call.Native("array_extract", call.TakeAll());
  Bound index = call.Native("greatest", ListOf(call.TakeAs(1, LogicalType::BIGINT), Constant(0)));
  return call.Native("list_extract", ListOf(call.Take(0), std::move(index)));
}

Bound Cardinality(Call& call) {
  const bool is_map = call.type(0).id() == Id::MAP;
  return call.Native(is_map ? "cardinality" : "array_length", call.TakeAll());
}

// Dates.

Bound IntervalConstant(Interval interval) {
  return Constant(Value::INTERVAL(interval.months, interval.days, interval.micros));
}

Interval Unit(const Call& call, std::string_view name) {
  const std::optional<Interval> unit = UnitNamed(name);
  if (!unit) call.Reject(QuoteForMessage(name) + " is not a unit of time");
  return *unit;
}

Bound UnitArgument(Call& call, size_t i) { return IntervalConstant(Unit(call, TextConstant(call, i))); }

// The unit of days_add, years_diff and their like.
Bound UnitInName(const Call& call) {
  return IntervalConstant(Unit(call, call.name().substr(0, call.name().find("s_"))));
}

Bound Times(const Call& call, Bound unit, Bound count) {
  return call.Run("_repeat_interval", ListOf(std::move(unit), std::move(count)));
}

// date_add and date_sub, whose second argument is an interval or a number of days.
Bound Shift(Call& call, std::string_view kernel) {
  const bool is_interval = call.type(1).id() == Id::INTERVAL;
  Bound interval = is_interval ? call.Take(1) : Times(call, IntervalConstant({.days = 1}), call.Take(1));
  return call.Run(kernel, ListOf(call.Take(0), std::move(interval)));
}

Bound ShiftByUnitInName(Call& call) {
  return call.Run(call.name().ends_with("add") ? "_add_interval" : "_subtract_interval",
                  ListOf(call.Take(0), Times(call, UnitInName(call), call.Take(1))));
}

// A DATE stays one, and so does a type that only DuckDB has. Anything else becomes a DATETIME.
Bound TakeDate(Call& call, size_t i) {
  const bool stays = call.family(i) == Family::kDate || call.family(i) == Family::kOther;
  return stays ? call.Take(i) : call.TakeAs(i, LogicalType::TIMESTAMP);
}

Bound DatePart(Call& call) { return call.Native(call.name(), ListOf(TakeDate(call, 0))); }

// EXTRACT(unit FROM x) is unit(x).
Bound Extract(Call& call) {
  const std::string unit = duckdb::StringUtil::Lower(TextConstant(call, 0));
  for (const char* ours : {"week", "weekday", "dayofweek", "yearweek", "microsecond"}) {
    if (unit == ours || unit == std::string(ours) + "s") return call.Run(ours, ListOf(call.Take(1)));
  }
  const bool has_own_function = unit == "year" || unit == "month" || unit == "day" || unit == "quarter";
  if (has_own_function) return call.Native(unit, ListOf(TakeDate(call, 1)));
  return call.Native("date_part", ListOf(Constant(unit), TakeDate(call, 1)));
}

Bound DateTrunc(Call& call) {
  Unit(call, TextConstant(call, 0));
  const bool is_date = call.type(1).id() == Id::DATE;
  Bound truncated = call.Native("date_trunc", ListOf(call.Take(0), TakeDate(call, 1)));
  return is_date ? call.Convert(std::move(truncated), LogicalType::DATE) : std::move(truncated);
}

Bound Slice(Call& call) {
  const std::string boundary = call.size() == 3 ? duckdb::StringUtil::Lower(TextConstant(call, 2)) : "floor";
  if (boundary != "floor" && boundary != "ceil") call.Reject(call.name() + " ends in FLOOR or CEIL");
  Bound length = call.type(1).id() == Id::INTERVAL ? call.Take(1)
                                                   : Times(call, IntervalConstant({.days = 1}), call.Take(1));
  Bound time = call.Run(boundary == "floor" ? "_start_of_period" : "_end_of_period",
                        ListOf(call.Take(0), std::move(length)));
  return call.Convert(std::move(time), call.name() == "date_slice" ? Id::DATE : Id::TIMESTAMP);
}

Bound LastDay(Call& call) {
  const Interval unit = Unit(call, call.size() == 2 ? TextConstant(call, 1) : "month");
  if (unit.months == 0) call.Reject("last_day takes month, quarter or year");
  return call.Run("_last_day_of_period", ListOf(call.Take(0), IntervalConstant(unit)));
}

Bound StrToDate(Call& call) {
  const std::optional<Value> format = call.ValueOf(1);
  const bool is_date = call.name() == "str2date" || (format && !FormatHasTimeOfDay(format->ToString()));
  return call.Convert(call.Run("_scan_datetime", call.TakeAll()), is_date ? Id::DATE : Id::TIMESTAMP);
}

// The statement's start, to the second unless an argument asks for decimal places. Those come from the clock
// that stamps writes, so that reading as of now(6) sees every earlier one.
Bound Now(Call& call) {
  const std::optional<int64_t> places = call.size() == 0 ? 0 : IntegerConstant(call, 0);
  if (!places || *places < 0 || *places > 6) call.Reject(call.name() + " takes a precision from 0 to 6");
  int64_t step = kMicrosPerSecond;
  for (int64_t i = 0; i < *places; ++i) step /= 10;
  StatementReads* reads = *places > 0 ? ReadsOf(call.context()) : nullptr;
  const int64_t micros = reads != nullptr
                             ? OrThrow(reads->PresentMicros())
                             : duckdb::MetaTransaction::Get(call.context()).start_timestamp.value;
  return Constant(Value::TIMESTAMP(duckdb::timestamp_t(micros / step * step)));
}

Bound UnixTimestamp(Call& call) {
  Bound time = call.size() == 0   ? Now(call)
               : call.size() == 1 ? call.Take(0)
                                  : call.Run("_scan_datetime", call.TakeAll());
  return call.Run("_unix_seconds", ListOf(std::move(time)));
}

// From UTC to the zone that argument `i` names, or back. A zone is a name or an offset such as +08:00.
Bound ChangeZone(Call& call, Bound time, size_t i, bool to_utc) {
  const std::string zone = call.ValueOf(i).value_or(Value("")).ToString();
  if (zone.starts_with('+') || zone.starts_with('-')) {
    const std::optional<int64_t> seconds = ScanDuration(zone.substr(zone[0] == '+' ? 1 : 0) + ":00");
    if (!seconds) return Constant(Value(LogicalType::TIMESTAMP));
    return call.Run(to_utc ? "_subtract_interval" : "_add_interval",
                    ListOf(std::move(time), IntervalConstant({.micros = *seconds * kMicrosPerSecond})));
  }
  Bound named = call.TakeAs(i, LogicalType::VARCHAR);
  Bound utc = Constant("UTC");
  Bound instant = call.Native("timezone", ListOf(std::move(to_utc ? named : utc), std::move(time)));
  return call.Native("timezone", ListOf(std::move(to_utc ? utc : named), std::move(instant)));
}

Bound ConvertZone(Call& call) {
  return ChangeZone(call, ChangeZone(call, call.TakeAs(0, LogicalType::TIMESTAMP), 1, true), 2, false);
}

constexpr auto kRules = std::to_array<Rule>({
    {"sin cos tan atan tanh cbrt degrees radians sign", 1, 1, NativeOn<Id::DOUBLE>},
    {"atan2", 2, 2, NativeOn<Id::DOUBLE>},
    {"bin", 1, 1, NativeOn<Id::BIGINT>},
    {"rand", 1, 1, [](Call& call) -> Bound { call.Refuse("rand with a seed"); }},
    {"e", 0, 0, [](Call&) { return Constant(Value::DOUBLE(std::numbers::e)); }},
    {"ceil ceiling dceil", 1, 1, [](Call& call) { return WholeNumber(call, "ceil"); }},
    {"floor dfloor", 1, 1, [](Call& call) { return WholeNumber(call, "floor"); }},
    {"round dround", 1, 2, [](Call& call) { return ToPlaces(call, "round"); }},
    {"truncate", 2, 2, [](Call& call) { return ToPlaces(call, "trunc"); }},
    {"GREATEST", 1, kManyArguments, [](Call& call) { return call.Native("greatest", call.TakeAllAs(call.CommonTypeOfAll())); }},
    {"LEAST", 1, kManyArguments, [](Call& call) { return call.Native("least", call.TakeAllAs(call.CommonTypeOfAll())); }},
    // For percentiles, which interpolate dates as dates.
    {"CONTINUOUS", 1, 1, [](Call& call) { return call.family(0) == Family::kDate ? call.Take(0) : call.TakeAs(0, Id::DOUBLE); }},
    {"DOUBLE", 1, 1, [](Call& call) { return call.TakeAs(0, Id::DOUBLE); }},
    {"typeof", 1, 1, [](Call& call) { return Constant(NameOf(call.type(0))); }},

    {"char_length character_length md5 url_encode url_decode", 1, 1, NativeOn<Id::VARCHAR>},
    {"instr starts_with ends_with split", 2, 2, NativeOn<Id::VARCHAR>},
    {"replace translate", 3, 3, NativeOn<Id::VARCHAR>},
    {"to_base64", 1, 1, NativeOn<Id::BLOB>},
    {"concat", 1, kManyArguments, [](Call& call) { return Concatenate(call, 0, call.size()); }},
    {"concat_ws", 2, kManyArguments, ConcatWithSeparator},
    {"substring substr", 2, 3, Substring},
    {"length", 1, 1, Length},
    {"trim ltrim rtrim", 1, 2, Trim},
    {"hex", 1, 1, Hex},
    {"reverse", 1, 1, Reverse},
    {"regexp rlike", 2, 2, [](Call& call) { return WithFlags(call, "regexp_matches", 2, "s"); }},
    {"regexp_replace", 3, 4, [](Call& call) { return WithFlags(call, "regexp_replace", 3, "gs"); }},
    {"regexp_extract regexp_extract_all", 2, 4, [](Call& call) { return WithFlags(call, call.name(), 3, "s"); }},
    {"GROUP_CONCAT", 3, 3, [](Call& call) { return call.Run("_group_concat", call.TakeAll()); }},

    {"list_value", 0, kManyArguments, [](Call& call) { return call.Native("list_value", call.TakeAllAs(call.CommonTypeOfAll())); }},
    {"element_at", 2, 2, Element},
    {"cardinality map_size", 1, 1, Cardinality},

    {"year quarter month day dayofmonth dayofyear hour minute second dayname monthname weekofyear", 1, 1, DatePart},
    {"date_part", 2, 2, Extract},
    {"date to_date", 1, 1, [](Call& call) { return call.TakeAs(0, Id::DATE); }},
    {"timestamp", 1, 1, [](Call& call) { return call.TakeAs(0, Id::TIMESTAMP); }},
    {"interval", 2, 2, [](Call& call) { return Times(call, UnitArgument(call, 1), call.Take(0)); }},
    {"date_add adddate", 2, 2, [](Call& call) { return Shift(call, "_add_interval"); }},
    {"date_sub subdate", 2, 2, [](Call& call) { return Shift(call, "_subtract_interval"); }},
    {"years_add quarters_add months_add weeks_add days_add hours_add minutes_add seconds_add milliseconds_add "
     "microseconds_add years_sub quarters_sub months_sub weeks_sub days_sub hours_sub minutes_sub seconds_sub "
     "milliseconds_sub microseconds_sub", 2, 2, ShiftByUnitInName},
    {"years_diff quarters_diff months_diff weeks_diff days_diff hours_diff minutes_diff seconds_diff milliseconds_diff",
     2, 2, [](Call& call) { return call.Run("_units_between", ListOf(UnitInName(call), call.Take(1), call.Take(0))); }},
    {"timestampadd", 3, 3, [](Call& call) {
       return call.Run("_add_interval", ListOf(call.Take(2), Times(call, UnitArgument(call, 0), call.Take(1))));
     }},
    {"timestampdiff", 3, 3, [](Call& call) {
       return call.Run("_units_between", ListOf(UnitArgument(call, 0), call.Take(1), call.Take(2)));
     }},
    {"date_diff", 3, 3, [](Call& call) {
       return call.Run("_units_that_fit", ListOf(UnitArgument(call, 0), call.Take(2), call.Take(1)));
     }},
    {"date_trunc", 2, 2, DateTrunc},
    {"time_slice date_slice", 2, 3, Slice},
    {"last_day", 1, 2, LastDay},
    {"str_to_date str2date", 2, 2, StrToDate},
    {"now current_timestamp localtime localtimestamp utc_timestamp", 0, 1, Now},
    {"curdate current_date", 0, 0, [](Call& call) { return call.Convert(Now(call), Id::DATE); }},
    {"curtime current_time utc_time", 0, 0, [](Call& call) { return call.Run("date_format", ListOf(Now(call), Constant("%T"))); }},
    {"unix_timestamp", 0, 2, UnixTimestamp},
    {"convert_tz", 3, 3, ConvertZone},
});

}  // namespace

std::span<const Rule> FunctionRules() { return kRules; }

}  // namespace lechwe
