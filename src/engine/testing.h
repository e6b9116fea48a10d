#pragma once

#include <algorithm>

#include "base/simulated_environment.h"
#include "base/testing.h"
#include "engine/database.h"
#include "engine/table_scan.h"
#include "schema/testing.h"

namespace lechwe {

using Row = std::vector<Value>;

inline Status AppendRows(Load& load, std::span<const Row> rows) {
  RowBatch batch = load.table().schema.EmptyBatch();
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) batch[i].AppendValue(row[i]);
  }
  RoutedRows routed = load.Route(std::move(batch));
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
inline Result<std::vector<Row>> ScanRows(const Table& table, const std::vector<Predicate>& predicates = {}) {
  const Schema& schema = table.definition().schema;
  std::vector<ColumnId> columns;
  for (const ColumnSchema& column : schema.columns) columns.push_back(column.id);
  TableScan scan = TRY(TableScan::Plan(table, std::nullopt, predicates));
  scan.CutFor(1);
  Scanner scanner(schema, columns, predicates);
  std::vector<Row> rows;
  for (const Morsel& morsel : scan.morsels()) {
    TRY(scanner.Start(morsel));
    while (TRY(scanner.Next())) {
      const RowBatch batch = scanner.batch().ToRows();
      for (size_t i = 0; i < scanner.batch().rows; ++i) {
        Row& row = rows.emplace_back();
        for (const Column& column : batch) row.push_back(column.ValueAt(i));
      }
    }
  }
  return rows;
}

inline Result<std::vector<Row>> SortedRows(const Database& database, std::string_view table) {
  std::vector<Row> rows = TRY(ScanRows(*TRY(database.Pin()->FindTable(kDefaultDatabase, table))));
  std::ranges::sort(rows);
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
