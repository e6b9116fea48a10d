#include "sql/statements/store_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/time_units.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

bool IsExactNumber(const Type& type) {
  return type.is_integer() || type.kind == TypeKind::kBoolean || type.kind == TypeKind::kDecimal;
}

bool IsMoment(const Type& type) { return type.kind == TypeKind::kDate || type.kind == TypeKind::kDateTime; }

// What the stored integer counts for one, or for one day.
Int128 UnitOf(const Type& type) {
  if (type.kind == TypeKind::kDateTime) return kMicrosPerDay;
  Int128 unit = 1;
  for (int digit = 0; digit < type.scale; ++digit) unit *= 10;
  return unit;
}

// Converts the usual values by arithmetic. Whatever it declines goes through text, which decides.
class Shortcut {
 public:
  Shortcut(const Type& from, const Type& to) : from_unit_(UnitOf(from)), from_number_(IsExactNumber(from)) {
    rescales_ = (IsExactNumber(from) && IsExactNumber(to)) || (IsMoment(from) && IsMoment(to));
    if (!rescales_) return;
    const Int128 to_unit = UnitOf(to);
    multiplier_ = std::max<Int128>(to_unit / from_unit_, 1);
    divisor_ = std::max<Int128>(from_unit_ / to_unit, 1);
    std::tie(least_, greatest_) = to.Limits();
    least_ /= multiplier_;
    greatest_ /= multiplier_;
    rounds_ = to.kind == TypeKind::kDecimal;
  }

  template <class From, class To>
  bool Convert(From value, To& out) const {
    if constexpr (kIsBytes<From>) {
      return false;
    } else if constexpr (std::is_floating_point_v<From> && std::is_floating_point_v<To>) {
      out = static_cast<To>(value);
      return std::isfinite(out) && (out != 0 || value == 0);
    } else if constexpr (std::is_floating_point_v<From>) {
      return false;
    } else if constexpr (std::is_floating_point_v<To>) {
      // A quotient of two exact operands is correctly rounded.
      constexpr Int128 kExact = Int128{1} << std::numeric_limits<To>::digits;
      out = static_cast<To>(value) / static_cast<To>(from_unit_);
      return from_number_ && from_unit_ <= kExact && value <= kExact && value >= -kExact;
    } else {
      const std::optional<Int128> scaled = Rescale(value);
      out = static_cast<To>(scaled.value_or(0));
      return scaled.has_value();
    }
  }

 private:
  std::optional<Int128> Rescale(Int128 value) const {
    if (!rescales_) return std::nullopt;
    if (divisor_ > 1) {
      const Int128 rest = value % divisor_;
      if (rest != 0 && !rounds_) return std::nullopt;
      value /= divisor_;
      if (rest >= divisor_ / 2) ++value;
      if (-rest >= divisor_ / 2) --value;
    }
    if (value < least_ || value > greatest_) return std::nullopt;
    return value * multiplier_;
  }

  Int128 from_unit_;
  Int128 multiplier_ = 1;
  Int128 divisor_ = 1;
  Int128 least_ = 0;  // Before multiplying.
  Int128 greatest_ = 0;
  bool from_number_;
  bool rescales_ = false;
  bool rounds_ = false;
};

template <class To>
void ConvertThroughText(const Column& values, const Type& from, const Type& to,
                        std::span<const uint32_t> rows, To* out, std::vector<BadValue>& bad) {
  const ValueParser parser(to);
  std::string formatted;
  for (const uint32_t row : rows) {
    if (values.IsNull(row)) continue;
    const std::string_view text = values.layout() == Layout::kBytes
                                      ? values.At<std::string_view>(row)
                                      : formatted = FormatValue(from, values.ValueAt(row));
    if (const ParseFault fault = parser.Parse(text, out[row]); fault != ParseFault::kNone) {
      bad.push_back({row, DescribeFault(fault, to, text)});
    }
  }
}

// The first `count` rows but for the rejected, which are in row order.
std::vector<uint32_t> RowsLeft(size_t count, std::span<const RejectedRow> rejected) {
  std::vector<uint32_t> left;
  for (uint32_t row = 0; row < count; ++row) {
    if (!rejected.empty() && rejected.front().row == row) {
      rejected = rejected.subspan(1);
    } else {
      left.push_back(row);
    }
  }
  return left;
}

}  // namespace

Column ConvertColumn(const Column& values, const Type& from, const Type& to, std::vector<BadValue>& bad) {
  Column converted(to.layout());
  if (from == to || (from.layout() == Layout::kBytes && to.layout() == Layout::kBytes)) {
    converted.AppendColumn(values);
    return converted;
  }
  VisitLayout(to.layout(), [&]<class To>() {
    if constexpr (kIsBytes<To>) {
      for (size_t row = 0; row < values.size(); ++row) {
        converted.Append<To>(values.IsNull(row) ? "" : FormatValue(from, values.ValueAt(row)));
      }
    } else {
      To* out = converted.Extend<To>(values.size());
      std::fill_n(out, values.size(), To{});
      const Shortcut shortcut(from, to);
      std::vector<uint32_t> declined;
      VisitLayout(from.layout(), [&]<class From>() {
        for (uint32_t row = 0; row < values.size(); ++row) {
          if (!shortcut.Convert(values.At<From>(row), out[row])) declined.push_back(row);
        }
      });
      ConvertThroughText(values, from, to, declined, out, bad);
    }
  });
  for (size_t row = 0; row < values.nulls().size(); ++row) {
    if (values.IsNull(row)) converted.MarkNull(row);
  }
  return converted;
}

Result<Value> ConvertValue(const Value& value, const Type& from, const Type& to) {
  if (IsNull(value) || from == to) return value;
  Column column(from.layout());
  column.AppendValue(value);
  std::vector<BadValue> bad;
  const Column converted = ConvertColumn(column, from, to, bad);
  if (!bad.empty()) return std::unexpected(Error{ErrorKind::kInvalid, std::move(bad.front().reason)});
  return converted.ValueAt(0);
}

Status CheckSources(const Schema& schema, std::span<const SourceColumn> sources) {
  std::vector<bool> filled(schema.columns.size());
  for (const SourceColumn& source : sources) {
    if (!source.position) continue;
    if (filled[*source.position]) {
      return Fail(ErrorKind::kInvalid, "column '{}' is given twice", schema.columns[*source.position].name);
    }
    filled[*source.position] = true;
  }
  for (size_t position = 0; position < filled.size(); ++position) {
    if (filled[position] || schema.columns[position].is_optional()) continue;
    return Fail(ErrorKind::kInvalid, "column '{}' needs a value: it is NOT NULL and has no default",
                schema.columns[position].name);
  }
  return {};
}

RowBatch ConvertRows(const Load& load, std::span<const SourceColumn> sources, const RowBatch& rows,
                     std::vector<RejectedRow>& rejected) {
  const Schema& schema = load.table().schema;
  const size_t count = rows.front().size();
  RowBatch batch = schema.EmptyBatch();
  for (size_t source = 0; source < sources.size(); ++source) {
    const auto& [type, position] = sources[source];
    if (!position) continue;
    std::vector<BadValue> bad;
    batch[*position] = ConvertColumn(rows[source], type, schema.columns[*position].type, bad);
    for (BadValue& value : bad) rejected.push_back({value.row, *position, std::move(value.reason)});
  }
  for (size_t position = 0; position < batch.size(); ++position) {
    if (batch[position].size() == count) continue;
    if (schema.columns[position].is_optional()) {
      load.AppendDefaults(position, count, batch[position]);
    } else {
      for (size_t row = 0; row < count; ++row) batch[position].AppendNull();
    }
  }
  return batch;
}

RoutedRows ConvertAndRoute(const Load& load, std::span<const SourceColumn> sources, const RowBatch& rows) {
  std::vector<RejectedRow> rejected;
  RowBatch batch = ConvertRows(load, sources, rows, rejected);
  return RouteOthers(load, std::move(batch), std::move(rejected));
}

RoutedRows RouteOthers(const Load& load, RowBatch batch, std::vector<RejectedRow> rejected) {
  if (rejected.empty()) return load.Route(std::move(batch));
  std::ranges::stable_sort(rejected, {}, &RejectedRow::row);
  rejected.erase(std::ranges::unique(rejected, {}, &RejectedRow::row).begin(), rejected.end());
  const std::vector<uint32_t> left = RowsLeft(batch.front().size(), rejected);
  RoutedRows routed = load.Route(TakeRows(batch, left));
  for (RejectedRow& row : routed.rejected) row.row = left[row.row];
  routed.rejected.append_range(rejected);
  std::ranges::sort(routed.rejected, {}, &RejectedRow::row);
  return routed;
}

}  // namespace lechwe
