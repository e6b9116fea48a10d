#include "sql/statements/define_partitions.h"

#include <algorithm>
#include <utility>

#include "schema/parse_value.h"

namespace lechwe {
namespace {

// One partition of a series. It ends where the next begins.
struct Step {
  std::string name;
  std::optional<Int128> end;  // Nothing if it is beyond every value.
};

Step NumberStep(Int128 start, uint32_t count) {
  Step step{std::format("p{}", start)};
  std::ranges::replace(step.name, '-', '_');
  if (Int128 end = 0; !__builtin_add_overflow(start, count, &end)) step.end = end;
  return step;
}

class PartitionList {
 public:
  PartitionList(std::string_view source, const TableDefinition& table) : source_(source), table_(table) {
    for (const ColumnId id : table.partition_columns) types_.push_back(table.schema.column(id).type);
  }

  Status Add(const syntax::ListPartition& written) {
    if (!table_.has_lists()) return Invalid(written.name, "the table is partitioned by ranges, not by lists");
    PartitionDefinition partition{.name = written.name.text};
    for (const std::vector<std::optional<Located>>& literals : written.values) {
      if (literals.size() != types_.size()) {
        return Invalid(written.name, "each entry of the list needs one value for each partition column");
      }
      std::vector<Value>& values = partition.values.emplace_back();
      for (const std::optional<Located>& literal : literals) {
        values.push_back(literal ? TRY(Parse(types_[values.size()], *literal)) : Value());
      }
    }
    return Push(std::move(partition), written.name);
  }

  Status Add(const syntax::RangePartition& written) {
    TRY(CheckTakesRanges(written.name));
    PartitionDefinition partition{.name = written.name.text};
    partition.upper = TRY(Bound(written.upper));
    if (written.lower) {
      partition.lower = TRY(Bound(*written.lower));
    } else if (!partitions_.empty()) {
      partition.lower = partitions_.back().upper;
      if (partition.lower.empty()) return Invalid(written.name, "no LESS THAN partition can follow MAXVALUE");
    } else {
      partition.lower = LastEndBelow(partition.upper);
    }
    if (!partition.upper.empty() && !(partition.lower < partition.upper)) {
      return Invalid(written.name, std::format("partition '{}' does not end above {}", partition.name,
                                               written.lower ? "its start" : "the partition before it"));
    }
    return Push(std::move(partition), written.name);
  }

  Status Add(const syntax::PartitionSeries& series) {
    TRY(CheckTakesRanges(series.start));
    TRY(CheckStep(series));
    const Type& type = types_.front();
    auto start = std::get<Int128>(TRY(Parse(type, series.start)));
    const auto end = std::get<Int128>(TRY(Parse(type, series.end)));
    if (start >= end) return Invalid(series.end, "END must be above START");
    while (start < end) {
      Step step = series.unit ? CalendarStep(series, start, end) : NumberStep(start, series.step);
      PartitionDefinition partition{.name = std::move(step.name), .lower = {start}};
      if (step.end && *step.end <= type.Limits().second) partition.upper = {*step.end};
      TRY(Push(std::move(partition), series.start));
      start = step.end.value_or(end);
    }
    return {};
  }

  std::vector<PartitionDefinition> Take() { return std::move(partitions_); }

 private:
  std::unexpected<Error> Invalid(const Located& place, std::string_view message) const {
    return FailAtOffset(ErrorKind::kInvalid, source_, place.offset, message);
  }

  Status CheckTakesRanges(const Located& place) const {
    if (table_.has_lists()) return Invalid(place, "the table is partitioned by lists, not by ranges");
    return {};
  }

  // Of the partitions that the table has. Empty if there is none.
  std::vector<Value> LastEndBelow(const std::vector<Value>& upper) const {
    std::vector<Value> last;
    for (const PartitionDefinition& partition : table_.partitions) {
      if (upper.empty() || partition.upper < upper) last = std::max(last, partition.upper);
    }
    return last;
  }

  Result<Value> Parse(const Type& type, const Located& literal) const {
    Result<Value> value = ParseValue(type, literal.text);
    if (!value) return Invalid(literal, value.error().message);
    return value;
  }

  // Columns that a bound leaves out stand at their least value.
  Result<std::vector<Value>> Bound(std::span<const Located> literals) const {
    if (literals.size() > types_.size()) {
      return Invalid(literals[types_.size()], "the bound has more values than there are partition columns");
    }
    std::vector<Value> bound;
    for (size_t i = 0; i < types_.size() && !literals.empty(); ++i) {
      bound.push_back(i < literals.size() ? TRY(Parse(types_[i], literals[i])) : types_[i].Limits().first);
    }
    return bound;
  }

  Status CheckStep(const syntax::PartitionSeries& series) const {
    if (types_.size() != 1) return Invalid(series.start, "START ... END needs exactly one partition column");
    if (types_.front().is_integer() == series.unit.has_value()) {
      return Invalid(series.start,
                     "an integer column takes EVERY (n), and a date column EVERY (INTERVAL n unit)");
    }
    if (types_.front().kind == TypeKind::kDate && series.unit == TimeUnit::kHour) {
      return Invalid(series.start, "a DATE column cannot be partitioned by the HOUR");
    }
    return {};
  }

  // Ends at the start of a unit. As in StarRocks, only a step of days may pass END.
  Step CalendarStep(const syntax::PartitionSeries& series, Int128 start, Int128 end) const {
    const int64_t tick = TickMicros(types_.front()).value_or(1);
    const auto time = static_cast<int64_t>(start * tick);
    const TimeUnit unit = series.unit.value_or(TimeUnit::kDay);
    Step step{"p" + PeriodLabel(time, unit), Period{unit}.Start(time, series.step) / tick};
    if (series.unit != TimeUnit::kDay) step.end = std::min(step.end.value_or(end), end);
    return step;
  }

  Status Push(PartitionDefinition partition, const Located& place) {
    if (partitions_.size() == kMaxPartitionsAtOnce) {
      return Invalid(place, std::format("a statement makes at most {} partitions", kMaxPartitionsAtOnce));
    }
    partitions_.push_back(std::move(partition));
    return {};
  }

  std::string_view source_;
  const TableDefinition& table_;
  std::vector<Type> types_;
  std::vector<PartitionDefinition> partitions_;
};

}  // namespace

Result<std::vector<PartitionDefinition>> DefinePartitions(std::string_view source,
                                                          const TableDefinition& table,
                                                          std::span<const syntax::Partitions> written) {
  PartitionList list(source, table);
  for (const syntax::Partitions& partitions : written) {
    TRY(std::visit([&](const auto& spelling) { return list.Add(spelling); }, partitions));
  }
  return list.Take();
}

}  // namespace lechwe
