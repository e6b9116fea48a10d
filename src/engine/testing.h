#pragma once

#include <algorithm>

#include "base/simulated_environment.h"
#include "base/testing.h"
#include "engine/database.h"
#include "engine/table_scan.h"
#include "schema/testing.h"

namespace lechwe {

using Row = std::vector<Value>;

inline std::string RowText(const Row& row) {
  std::string text;
  for (const Value& value : row) {
    const auto* string = std::get_if<std::string>(&value);
    text += IsNull(value)                           ? "NULL"
            : string != nullptr                     ? "'" + *string + "'"
            : std::holds_alternative<double>(value) ? FormatValue({TypeKind::kDouble}, value)
                                                    : FormatValue({TypeKind::kLargeInt}, value);
    text += ' ';
  }
  return text;
}

template <class T>
Status Discarding(const Result<T>& result) {
  return result.transform([](const T& /*value*/) {});
}

// Columns past the end of the rows stay empty.
inline RowBatch BatchOf(const Schema& schema, std::span<const Row> rows) {
  RowBatch batch = schema.EmptyBatch();
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) batch[i].AppendValue(row[i]);
  }
  return batch;
}

inline std::vector<Row> RowsOf(const RowBatch& batch) {
  std::vector<Row> rows(batch.front().size());
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].reserve(batch.size());
    for (const Column& column : batch) rows[i].push_back(column.ValueAt(i));
  }
  return rows;
}

inline Status AppendRows(Load& load, std::span<const Row> rows) {
  RoutedRows routed = load.Route(BatchOf(load.table().schema, rows));
  if (!routed.rejected.empty()) return Fail(ErrorKind::kInvalid, "{}", routed.rejected.front().reason);
  return load.Append(std::move(routed));
}

// As files.
inline Result<LoadSummary> LoadRows(Database& database, std::string_view table,
                                    const std::vector<Row>& rows) {
  const std::unique_ptr<Load> load =
      TRY(database.BeginLoad(kDefaultDatabase, table, {.may_ride_in_log = false}));
  TRY(AppendRows(*load, rows));
  return load->Commit();
}

// In stored order.
inline Result<std::vector<Row>> ScanRows(const Table& table, const std::vector<Predicate>& predicates = {},
                                         bool ends_in_row_id = false) {
  const Schema& schema = table.definition().schema;
  std::vector<ColumnId> columns;
  for (const ColumnSchema& column : schema.columns) columns.push_back(column.id);
  if (ends_in_row_id) columns.push_back(kRowIdColumn);
  TableScan scan = TRY(TableScan::Plan(table, std::nullopt, predicates));
  scan.CutFor(1);
  Scanner scanner(schema, columns, predicates);
  std::vector<Row> rows;
  for (const Morsel& morsel : scan.morsels()) {
    TRY(scanner.Start(morsel));
    while (TRY(scanner.Next())) rows.append_range(RowsOf(scanner.batch().ToRows()));
  }
  return rows;
}

inline Result<std::vector<Row>> SortedRows(const Table& table,
                                           const std::vector<Predicate>& predicates = {}) {
  std::vector<Row> rows = TRY(ScanRows(table, predicates));
  std::ranges::sort(rows);
  return rows;
}

inline Result<std::vector<Row>> SortedRows(const Database& database, std::string_view table) {
  return SortedRows(*TRY(database.Pin()->FindTable(kDefaultDatabase, table)));
}

inline Result<std::optional<Row>> GetRow(const Table& table, const Row& key) {
  PackedRow packed;
  if (!TRY(table.Get(key, packed))) return std::nullopt;
  RowBatch batch = packed.layout->schema().EmptyBatch();
  packed.layout->Unpack(std::array<const char*, 1>{packed.bytes.data()}, batch);
  return RowsOf(batch).front();
}

// Whole rows, all with one operation.
inline Result<WriteOutcome> WriteRows(Database& database, std::string_view table, Operation operation,
                                      const std::vector<Row>& rows) {
  const auto definition = TRY(database.PinTable(kDefaultDatabase, table))->shared_definition();
  return database.Write(kDefaultDatabase, table,
                        {definition, std::vector(rows.size(), operation), BatchOf(definition->schema, rows)});
}

// As DELETE does. Returns the rows.
inline Result<std::vector<Row>> RemoveWhere(Load& load, const Table& table,
                                            const std::vector<Predicate>& predicates) {
  const Schema& schema = table.definition().schema;
  std::vector<Row> rows = TRY(ScanRows(table, predicates, !schema.has_unique_key()));
  if (schema.has_unique_key()) {
    RowBatch all = BatchOf(schema, rows);
    RowBatch keys;
    for (const ColumnId id : schema.key) keys.push_back(std::move(all[schema.PositionOf(id)]));
    TRY(load.RemoveKeys(std::move(keys)));
    return rows;
  }
  Column row_ids(Layout::kInt128);
  for (Row& row : rows) {
    row_ids.AppendValue(row.back());
    row.pop_back();
  }
  TRY(load.RemoveRows(row_ids));
  return rows;
}

// (id INT, note VARCHAR(8)) PRIMARY KEY (id), with partitions "low" below 100 and "high" below 200.
inline TableDefinition NotesTable(std::string name) {
  TableDefinition table{.name = std::move(name)};
  table.schema.model = KeyModel::kPrimary;
  table.schema.key = {table.schema.AddColumn({.name = "id", .type = {TypeKind::kInt}, .nullable = false})};
  table.schema.AddColumn({.name = "note", .type = {TypeKind::kVarchar, 0, 0, 8}});
  table.partition_columns = table.schema.key;
  table.partitions = {{.name = "low", .upper = {Int128{100}}},
                      {.name = "high", .lower = {Int128{100}}, .upper = {Int128{200}}}};
  return table;
}

inline Row Note(int id, std::string note) { return {Int128{id}, std::move(note)}; }

// Lets a test with one thread do something in the middle of a call.
class InterruptingClock final : public Clock {
 public:
  explicit InterruptingClock(Clock& clock) : clock_(clock) {}

  int64_t NowMicros() override { return clock_.NowMicros(); }
  int64_t SteadyMicros() override {
    if (interruption) std::exchange(interruption, nullptr)();
    return clock_.SteadyMicros();
  }

  std::function<void()> interruption;  // Runs once.

 private:
  Clock& clock_;
};

// Every file under `folder`.
inline std::vector<Path> FilesUnder(Disk& disk, const Path& folder) {
  std::vector<Path> files;
  for (const DirectoryEntry& entry : disk.List(folder).value_or({})) {
    files.append_range(entry.is_directory ? FilesUnder(disk, folder / entry.name)
                                          : std::vector{folder / entry.name});
  }
  return files;
}

}  // namespace lechwe
