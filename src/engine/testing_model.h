#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <vector>

#include "engine/row_cursor.h"
#include "engine/table_diff.h"
#include "engine/testing.h"

namespace lechwe {

// What a table must hold, by the plainest reading of the rules. It shares no code with the engine.
class TableModel {
 public:
  // A row's cells, whatever becomes of the schema. One that is missing was not given.
  using Cells = std::map<ColumnId, Value>;

  struct Entry {
    Cells cells;
    uint64_t stamp;  // Of the change that wrote it last.
  };

  enum class Fate : uint8_t { kApplied, kIgnored, kAlreadyExists, kNotFound, kInvalid };

  // `identity` tells rows apart: the key, or columns that are unique in a DUPLICATE KEY table.
  TableModel(Schema schema, std::vector<ColumnId> identity)
      : schema(std::move(schema)), identity_(std::move(identity)) {}

  Row KeyOf(const Cells& cells) const {
    Row key;
    for (const ColumnId id : identity_) key.push_back(cells.at(id));
    return key;
  }

  Cells CellsOf(const Row& row) const {
    Cells cells;
    for (size_t i = 0; i < schema.columns.size(); ++i) cells[schema.columns[i].id] = row[i];
    return cells;
  }

  Row RowOf(const Cells& cells) const {
    Row row;
    for (const ColumnSchema& column : schema.columns) {
      row.push_back(cells.contains(column.id) ? cells.at(column.id) : column.fill_value);
    }
    return row;
  }

  std::vector<Row> SortedRows() const {
    std::vector<Row> rows;
    for (const auto& [key, entry] : entries) rows.push_back(RowOf(entry.cells));
    std::ranges::sort(rows);
    return rows;
  }

  Fate Apply(Operation operation, Cells given) {
    using enum Operation;
    const auto found = entries.find(KeyOf(given));
    if (found == entries.end()) {
      if (operation == kUpdate || operation == kDelete) return Fate::kNotFound;
      if (operation == kUpdateIgnore || operation == kDeleteIgnore) return Fate::kIgnored;
      for (const ColumnSchema& column : schema.columns) {
        if (!given.contains(column.id) && !column.is_optional()) return Fate::kInvalid;
        given.try_emplace(column.id, column.default_value);
      }
      entries[KeyOf(given)] = {given, ++changes};
      return Fate::kApplied;
    }
    if (operation == kInsert) return Fate::kAlreadyExists;
    if (operation == kInsertIgnore) return Fate::kIgnored;
    if (operation == kDelete || operation == kDeleteIgnore) {
      entries.erase(found);
      ++changes;
      return Fate::kApplied;
    }
    Cells cells = CellsOf(RowOf(found->second.cells));
    for (const ColumnSchema& column : schema.columns) {
      if (!given.contains(column.id)) continue;
      const MergeRule rule = operation == kUpsert ? column.merge_rule : MergeRule::kReplace;
      cells[column.id] = Merged(rule, cells[column.id], given[column.id]);
    }
    found->second = {cells, ++changes};
    return Fate::kApplied;
  }

  void Load(const Cells& loaded, const std::optional<std::vector<ColumnId>>& changed_columns) {
    Cells cells = CellsOf(RowOf(loaded));
    if (changed_columns && entries.contains(KeyOf(cells))) {
      std::erase_if(cells, [&](const auto& cell) {
        return !std::ranges::contains(*changed_columns, cell.first) &&
               !std::ranges::contains(identity_, cell.first);
      });
    }
    Apply(Operation::kUpsert, cells);
  }

  // How many of the rows here are not in `other` as the same change wrote them.
  size_t CountMissingFrom(const TableModel& other) const {
    return std::ranges::count_if(entries, [&](const auto& entry) {
      const auto found = other.entries.find(entry.first);
      return found == other.entries.end() || found->second.stamp != entry.second.stamp;
    });
  }

  Schema schema;
  std::map<Row, Entry> entries;  // By identity.
  uint64_t changes = 0;

 private:
  static Value Merged(MergeRule rule, const Value& old, const Value& given) {
    if (rule == MergeRule::kReplace || IsNull(old)) return given;
    if (IsNull(given)) return old;
    if (rule == MergeRule::kSum) return std::get<Int128>(old) + std::get<Int128>(given);
    if (rule == MergeRule::kMin) return std::min(old, given);
    return rule == MergeRule::kMax ? std::max(old, given) : given;
  }

  std::vector<ColumnId> identity_;
};

// The rows of `all` that `some` lacks. Both are sorted.
inline std::vector<Row> Without(const std::vector<Row>& all, const std::vector<Row>& some) {
  std::vector<Row> rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

// Says only how they differ. Both are sorted.
inline testing::AssertionResult AreSameRows(const std::vector<Row>& found, const std::vector<Row>& expected) {
  if (found == expected) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure();
  for (const Row& row : Without(found, expected) | std::views::take(5))
    failure << "\nsurplus: " << RowText(row);
  for (const Row& row : Without(expected, found) | std::views::take(5))
    failure << "\nmissing: " << RowText(row);
  return failure;
}

inline void ExpectSummary(const Table& table, const std::vector<Row>& rows) {
  const TableSummary& summary = *Must(table.Summarize());
  ASSERT_EQ(summary.rows, rows.size());
  for (size_t position = 0; position < summary.columns.size() && !rows.empty(); ++position) {
    std::vector<Value> values;
    for (const Row& row : rows) values.push_back(row[position]);
    const size_t nulls = std::erase_if(values, IsNull);
    const Zone& zone = summary.columns[position].zone;
    ASSERT_TRUE(summary.has_dead_rows ? zone.nulls >= nulls : zone.nulls == nulls) << "column " << position;
    if (values.empty()) continue;
    const auto [min, max] = std::ranges::minmax(values);
    ASSERT_TRUE(summary.has_dead_rows ? zone.min <= min && max <= zone.max
                                      : zone.min == min && max == zone.max)
        << "column " << position;
  }
}

inline ScanSpec WholeRows(const Schema& schema) {
  return {.columns = {std::from_range, schema.columns | std::views::transform(&ColumnSchema::id)}};
}

// `rows` are all of the table's, sorted. Requires a unique key whose columns come first.
inline void ExpectKeyRange(const Table& table, std::vector<Row> rows, Rng& rng) {
  const auto [first, last] = std::minmax({rows[rng() % rows.size()][0], rows[rng() % rows.size()][0]});
  ScanSpec spec = WholeRows(table.definition().schema);
  spec.key_ranges.push_back({.lower = {{first}}, .upper = {{last}, true}});
  spec.is_ordered = true;
  spec.limit = 1 + (rng() % rows.size());
  std::erase_if(rows, [&](const Row& row) { return row[0] < first || last < row[0]; });
  rows.resize(std::min<size_t>(rows.size(), *spec.limit));
  RowCursor cursor = Must(RowCursor::Open(table.At(table.time()), spec));
  std::vector<Row> found;
  while (const std::optional<RowBatch> batch = Must(cursor.Next())) found.append_range(RowsOf(*batch));
  ASSERT_TRUE(AreSameRows(found, rows)) << "in key order";
}

// A scan, its summary, a filtered scan, and gets of some rows that are there and some `keys` that may not be.
inline void ExpectTable(const Table& table, const TableModel& model, std::span<const Row> keys, Rng& rng) {
  std::vector<Row> rows = model.SortedRows();
  ASSERT_TRUE(AreSameRows(Must(SortedRows(table)), rows));
  ExpectSummary(table, rows);
  for (const Row& key : model.schema.has_unique_key() ? keys : std::span<const Row>()) {
    const auto entry = model.entries.find(key);
    const std::optional<Row> expected =
        entry == model.entries.end() ? std::nullopt : std::optional(model.RowOf(entry->second.cells));
    ASSERT_TRUE(Must(GetRow(table, key)) == expected) << "get " << RowText(key);
  }
  if (rows.empty()) return;
  if (model.schema.has_unique_key()) ExpectKeyRange(table, rows, rng);
  const size_t position = rng() % model.schema.columns.size();
  const ColumnSchema& column = model.schema.columns[position];
  const std::vector values = {rows[rng() % rows.size()][position], rows[rng() % rows.size()][position]};
  const ModelPredicate filter = RandomPredicate(rng, column.id, column.type.layout(), values);
  std::erase_if(rows, [&](const Row& row) { return !filter.passes(row[position]); });
  ASSERT_TRUE(AreSameRows(Must(SortedRows(table, {filter.predicate})), rows)) << "filter on " << column.name;
}

// Applying the diff to the earlier rows must give the later ones. A row that was written again unchanged may
// be listed or not.
inline void ExpectDiff(const Table& table, Timestamp earlier, TableModel before, const TableModel& after) {
  const size_t most = before.CountMissingFrom(after) + after.CountMissingFrom(before);
  size_t listed = 0;
  std::vector<Row> inserted;
  TableDiff diff = Must(TableDiff::Open(table, earlier, WholeRows(after.schema)));
  while (const std::optional<DiffBatch> batch = Must(diff.Next())) {
    const std::vector<Row> rows = RowsOf(batch->rows);
    listed += rows.size();
    for (const auto [row, change] : std::views::zip(rows, batch->changes)) {
      if (change != RowChange::kDeleted) inserted.push_back(row);
      const auto old = before.entries.find(before.KeyOf(before.CellsOf(row)));
      if (change == RowChange::kInserted && !after.schema.has_unique_key()) continue;
      ASSERT_EQ(old == before.entries.end(), change == RowChange::kInserted) << RowText(row);
      if (change == RowChange::kInserted) continue;
      ASSERT_TRUE(change == RowChange::kUpdated || before.RowOf(old->second.cells) == row) << RowText(row);
      before.entries.erase(old);
    }
  }
  inserted.append_range(before.SortedRows());
  std::ranges::sort(inserted);
  ASSERT_TRUE(AreSameRows(inserted, after.SortedRows())) << "after the diff";
  ASSERT_LE(listed, most);
}

}  // namespace lechwe
