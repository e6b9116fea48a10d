#include "engine/row_writer.h"

#include <algorithm>
#include <ranges>

#include "catalog/auto_partitions.h"
#include "engine/commit_builder.h"
#include "engine/complete_changes.h"
#include "engine/redefine.h"
#include "engine/row_checks.h"
#include "tablet/row_merge.h"

namespace lechwe {
namespace {

// For the whole rows that a write makes, with the cells that it does not give.
constexpr uint64_t kMaxWholeRowBytes = 8 * kMaxWriteBytes;

std::unexpected<Error> FailAsTooLarge() {
  return Fail(ErrorKind::kInvalid, "The whole rows of a write may take at most {} MiB. Write fewer at a time",
              kMaxWholeRowBytes >> 20);
}

// Of a row that is all defaults.
uint64_t DefaultRowBytes(const RowLayout& layout) {
  uint64_t bytes = layout.fixed_size();
  for (const ColumnSchema& column : layout.schema().columns) {
    if (const auto* text = std::get_if<std::string>(&column.default_value)) bytes += text->size();
  }
  return bytes;
}

Error ColumnError(const ColumnSchema& column, std::string_view reason) {
  return {ErrorKind::kInvalid, std::format("Column '{}': {}", column.name, reason)};
}

// Complete changes, checked, routed and packed for one definition. None of that needs a lock.
class PreparedChanges {
 public:
  PreparedChanges(const TableShape& shape, const RowChanges& changes, uint64_t turn)
      : shape_(shape),
        schema_(shape.definition.schema),
        changes_(changes),
        tablets_(shape.partitioner.TabletsOf(changes.rows, turn)),
        keys_(schema_.has_unique_key() ? shape.key_encoder.EncodeRows(changes.rows) : Column(Layout::kBytes)),
        rows_(shape.layout->Pack(changes.rows)),
        whole_rules_(MergeRules(schema_, std::nullopt)),
        only_replaces_(OnlyReplaces(whole_rules_)) {
    for (const auto [position, omitted] : std::views::enumerate(changes.omitted)) {
      if (!omitted.empty()) partial_columns_.push_back(position);
    }
    for (const RejectedRow& bad : FindBadRows(schema_, changes.rows)) {
      faults_.emplace(bad.row, ColumnError(schema_.columns[bad.column], bad.reason));
    }
    if (partial_columns_.empty() && schema_.has_unique_key()) return;
    for (size_t row = 0; row < tablets_.size(); ++row) {
      if (std::optional<Error> fault = FindFault(row)) faults_.emplace(row, *std::move(fault));
    }
  }

  // The sound rows that could be inserted if they had a partition.
  std::vector<uint32_t> Homeless() const {
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < tablets_.size(); ++row) {
      if (tablets_[row] == Partitioner::kNoTablet && MayInsert(changes_.operations[row]) &&
          !faults_.contains(row) && FindMissingColumn(row) == nullptr) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  Status ApplyAll(CommitBuilder& builder, WriteOutcome& outcome) {
    for (size_t row = 0; row < tablets_.size(); ++row) {
      const auto fault = faults_.find(row);
      const Result<bool> applied =
          fault == faults_.end() ? Apply(builder, row) : std::unexpected(fault->second);
      if (applied) {
        ++(*applied ? outcome.applied : outcome.ignored);
      } else if (applied.error().kind == ErrorKind::kIo || applied.error().kind == ErrorKind::kCorrupt) {
        return std::unexpected(applied.error());
      } else {
        outcome.errors.emplace_back(row, applied.error());
      }
      if (builder.bytes() > kMaxWholeRowBytes) return FailAsTooLarge();
    }
    return {};
  }

 private:
  bool IsOmitted(size_t row, size_t position) const { return changes_.omitted[position][row] != 0; }

  std::optional<Error> FindFault(size_t row) const {
    const bool may_insert = MayInsert(changes_.operations[row]);
    if (!schema_.has_unique_key()) {
      if (may_insert) return std::nullopt;
      return Error{ErrorKind::kInvalid, "A DUPLICATE KEY table has no key to update or delete by: use SQL"};
    }
    for (const size_t position : partial_columns_) {
      const ColumnSchema& column = schema_.columns[position];
      if (IsOmitted(row, position) && !(may_insert && column.is_optional()) &&
          std::ranges::contains(schema_.key, column.id)) {
        return ColumnError(column, "it is part of the key, and has no value");
      }
    }
    return std::nullopt;
  }

  // One that keeps the row from being inserted, or null.
  const ColumnSchema* FindMissingColumn(size_t row) const {
    for (const size_t position : partial_columns_) {
      if (IsOmitted(row, position) && !schema_.columns[position].is_optional())
        return &schema_.columns[position];
    }
    return nullptr;
  }

  std::span<const MergeRule> RulesFor(size_t row) {
    rules_ = whole_rules_;
    if (changes_.operations[row] != Operation::kUpsert) std::ranges::fill(rules_, MergeRule::kReplace);
    for (const size_t position : partial_columns_) {
      if (IsOmitted(row, position)) rules_[position] = MergeRule::kKeep;
    }
    return rules_;
  }

  // Whether it changed anything.
  Result<bool> Apply(CommitBuilder& builder, size_t row) {
    const Operation operation = changes_.operations[row];
    const CommitBuilder::Row change{tablets_[row], keys_.size() > 0 ? keys_.At<std::string_view>(row) : "",
                                    rows_.At<std::string_view>(row)};
    const bool has_home = change.tablet != Partitioner::kNoTablet;
    if (!MayInsert(operation)) {
      if (has_home &&
          TRY(IsDelete(operation) ? builder.Delete(change) : builder.Merge(change, RulesFor(row)))) {
        return true;
      }
      if (operation == Operation::kUpdateIgnore || operation == Operation::kDeleteIgnore) return false;
      return Fail(ErrorKind::kNotFound, "No row has this key");
    }
    if (operation == Operation::kUpsert && has_home && schema_.has_unique_key()) {
      const bool is_blind = only_replaces_ && (partial_columns_.empty() || OnlyReplaces(RulesFor(row)));
      if (!is_blind && TRY(builder.Merge(change, RulesFor(row)))) return true;
    }
    if (const ColumnSchema* missing = FindMissingColumn(row)) {
      return std::unexpected(ColumnError(*missing, "it is NOT NULL, and has no value and no default"));
    }
    if (!has_home) {
      const Partitioner& partitioner = shape_.partitioner;
      return std::unexpected(ColumnError(schema_.columns[partitioner.FirstPartitionColumn()],
                                         partitioner.DescribeMissingPartition(changes_.rows, row)));
    }
    if (operation == Operation::kUpsert) {
      builder.Put(change);
    } else if (TRY(builder.Insert(change))) {
      if (operation == Operation::kInsertIgnore) return false;
      return Fail(ErrorKind::kAlreadyExists, "A row already has this key");
    }
    return true;
  }

  const TableShape& shape_;
  const Schema& schema_;
  const RowChanges& changes_;
  const std::vector<uint32_t> tablets_;
  const Column keys_;
  const Column rows_;
  const std::vector<MergeRule> whole_rules_;
  const bool only_replaces_;
  std::vector<size_t> partial_columns_;  // Those that some row omits.
  std::map<size_t, Error> faults_;       // By row.
  std::vector<MergeRule> rules_;
};

}  // namespace

Result<WriteOutcome> WriteRows(Journal& journal, std::string_view database, std::string_view table_name,
                               RowChanges changes) {
  if (const size_t bytes = MemoryBytes(changes.rows); bytes > kMaxWriteBytes) {
    return Fail(ErrorKind::kInvalid, "A write has {} bytes; the limit is {}. Split it, or use a load", bytes,
                kMaxWriteBytes);
  }
  // Each further round follows a change of the table's definition.
  while (true) {
    const std::shared_ptr<const Table> table = TRY(journal.present().PinTable(database, table_name));
    if (changes.operations.size() * DefaultRowBytes(*table->shape().layout) > kMaxWholeRowBytes)
      return FailAsTooLarge();
    TRY(journal.heads().BeforeChange(*table));
    WriteOutcome outcome{.first_serial = TRY(CompleteChanges(journal.environment(), *table, changes))};
    PreparedChanges prepared(table->shape(), changes, table->core()->writes++);
    if (const std::vector<uint32_t> homeless =
            MakesPartitionsOnDemand(table->definition()) ? prepared.Homeless() : std::vector<uint32_t>();
        !homeless.empty()) {
      TRY(AddPartitionsFor(journal, *table, /*is_new=*/false, changes.rows, homeless));
    }

    std::unique_lock writing(table->core()->writing);
    const std::shared_ptr<const Table> latest = TRY(journal.present().PinTable(database, table_name));
    if (&latest->shape() != &table->shape()) continue;
    CommitBuilder builder(*latest);
    TRY(prepared.ApplyAll(builder, outcome));
    const std::optional<Journal::Ticket> ticket = TRY(std::move(builder).Enqueue(journal));
    if (!ticket) continue;
    writing.unlock();
    TRY(journal.Await(*ticket));
    TRY(journal.heads().AfterChange(*table));
    outcome.time = ticket->time;
    return outcome;
  }
}

}  // namespace lechwe
