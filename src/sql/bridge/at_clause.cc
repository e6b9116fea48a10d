#include "sql/bridge/at_clause.h"

#include "sql/bridge/scan.h"
#include "sql/bridge/statement_reads.h"
#include "sql/bridge/vectors.h"

namespace lechwe {
namespace {

Result<int64_t> ToMicros(const duckdb::Value& time) {
  if (time.IsNull()) return Fail(ErrorKind::kInvalid, "the time to read at is NULL, or is not a DATETIME");
  return time.GetValue<duckdb::timestamp_t>().value;
}

Status KeepPartitions(const duckdb::Value& list, ScanBinding& scan) {
  std::vector<std::string> names;
  for (const duckdb::Value& name : duckdb::ListValue::GetChildren(list)) names.push_back(name.ToString());
  scan.partitions = TRY(FindPartitions(scan.table->definition(), names));
  return {};
}

Status GoBack(StatementReads& reads, const duckdb::Value& time, ScanBinding& scan) {
  scan.table = TRY(reads.AsOf(*scan.table, TRY(ToMicros(time))));
  return {};
}

Status Apply(StatementReads& reads, const duckdb::BoundAtClause& clause, ScanBinding& scan) {
  const std::string& unit = clause.Unit();
  if (unit == kPartitionAtUnit) return KeepPartitions(clause.GetValue(), scan);
  if (unit == kTimeAtUnit) return GoBack(reads, clause.GetValue(), scan);
  if (unit != kTimeAndPartitionAtUnit && unit != kAddedAtUnit && unit != kRemovedAtUnit) {
    throw duckdb::NotImplementedException("reading a table at a %s is not supported", unit);
  }
  const duckdb::vector<duckdb::Value>& pair = duckdb::StructValue::GetChildren(clause.GetValue());
  if (unit == kTimeAndPartitionAtUnit) {
    TRY(GoBack(reads, pair[0], scan));
    return KeepPartitions(pair[1], scan);
  }
  const int64_t from = TRY(ToMicros(pair[0]));
  const Table::Changes changes = TRY(reads.Between(*scan.table, from, TRY(ToMicros(pair[1]))));
  scan.table = unit == kAddedAtUnit ? changes.added : changes.removed;
  return {};
}

}  // namespace

void ApplyAtClause(duckdb::ClientContext& context, const duckdb::EntryLookupInfo& lookup, ScanBinding& scan) {
  const auto clause = lookup.GetAtClause();
  if (!clause) return;
  scan.at_clause = *clause;
  const Status applied = Apply(*ReadsOf(context), *clause, scan);
  if (!applied && applied.error().kind == ErrorKind::kInvalid) {
    throw duckdb::BinderException(lookup.GetErrorContext(), "%s", applied.error().message);
  }
  OrThrow(applied);
}

}  // namespace lechwe
