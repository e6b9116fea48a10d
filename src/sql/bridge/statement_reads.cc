#include "sql/bridge/statement_reads.h"

#include <algorithm>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace lechwe {
namespace {

constexpr const char* kStateKey = "lechwe_reads";

struct SharedReads final : duckdb::ClientContextState {
  explicit SharedReads(StatementReads& reads) : reads(reads) {}
  StatementReads& reads;
};

}  // namespace

const std::shared_ptr<const Snapshot>& StatementReads::snapshot() {
  if (!snapshot_) snapshot_ = database_.Pin();
  return snapshot_;
}

Result<int64_t> StatementReads::PresentMicros() {
  if (!present_micros_) present_micros_ = MicrosOf(TRY(database_.Now()));
  return *present_micros_;
}

Result<std::shared_ptr<const Table>> StatementReads::AsOf(const Table& table, int64_t micros) {
  const TableDefinition& definition = table.definition();
  const std::tuple key(definition.id, micros);
  if (const auto known = pasts_.find(key); known != pasts_.end()) return known->second;
  std::shared_ptr<const Table> past =
      TRY(database_.TableAsOf(table.core()->database, definition.name, TimestampAt(micros)));
  TRY(CheckSameColumns(definition, past->definition()));
  return pasts_[key] = std::move(past);
}

Result<Table::Changes> StatementReads::Between(const Table& table, int64_t from_micros, int64_t to_micros) {
  const std::tuple key(table.definition().id, from_micros, to_micros);
  if (const auto known = changes_.find(key); known != changes_.end()) return known->second;
  TRY(AsOf(table, from_micros));
  if (from_micros > to_micros) return Fail(ErrorKind::kInvalid, "the first time is after the second");
  const std::shared_ptr<const Table> later = TRY(AsOf(table, to_micros));
  Table::Changes changes = TRY(later->ChangesSince(TimestampAt(from_micros)));
  return changes_[key] = std::move(changes);
}

void StatementReads::Reset() {
  snapshot_.reset();
  present_micros_.reset();
  tables_.clear();
  fills_.clear();
  pasts_.clear();
  changes_.clear();
}

Status CheckSameColumns(const TableDefinition& first, const TableDefinition& second) {
  const auto is_alike = [](const ColumnSchema& a, const ColumnSchema& b) {
    return a.id == b.id && a.type == b.type && a.name == b.name;
  };
  if (&first == &second ||
      (first.id == second.id && std::ranges::equal(first.schema.columns, second.schema.columns, is_alike))) {
    return {};
  }
  return Fail(ErrorKind::kBusy, "Table '{}' was altered as the statement began: run it again", first.name);
}

void ShareReads(duckdb::ClientContext& context, StatementReads& reads) {
  context.registered_state->Insert(kStateKey, duckdb::make_shared_ptr<SharedReads>(reads));
}

StatementReads* ReadsOf(duckdb::ClientContext& context) {
  const auto state = context.registered_state->Get<SharedReads>(kStateKey);
  return state ? &state->reads : nullptr;
}

}  // namespace lechwe
