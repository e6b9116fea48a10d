#include "api/stream_writer.h"

#include <algorithm>

#include "api/change_builder.h"
#include "sql/statements/store_rows.h"

namespace lechwe::api {
namespace {

// Reads a stream's batches as rows of a table.
class TableReader {
 public:
  struct Batch {
    size_t size = 0;
    RowBatch rows;                      // Every column. Those that the stream lacks have no rows.
    std::vector<RejectedRow> rejected;  // In row order, at most one a row.
  };

  static Result<TableReader> Open(const Handle& handle, const TableDefinition& table, ArrowReader& stream) {
    TableReader reader(handle, table.schema, stream);
    if (stream.fields().empty()) return Fail(ErrorKind::kInvalid, "The rows have no columns");
    for (const ArrowField& field : stream.fields()) {
      const std::optional<size_t> position = table.schema.Find(field.name);
      if (!position) return NoSuchColumn(table.name, field.name);
      if (reader.Gives(*position)) return Fail(ErrorKind::kInvalid, "Column '{}' is given twice", field.name);
      reader.positions_.push_back(*position);
      reader.types_.push_back(table.schema.columns[*position].type);
    }
    return reader;
  }

  bool Gives(size_t position) const { return std::ranges::contains(positions_, position); }
  // Before the latest batch.
  uint64_t earlier_rows() const { return earlier_rows_; }

  Result<std::optional<Batch>> Next() {
    TRY(handle_.CheckOpen());
    earlier_rows_ = rows_;
    RowBatch columns;
    std::vector<BadCell> bad;
    if (!TRY(stream_.Next(types_, columns, bad))) return std::nullopt;
    Batch batch{columns.front().size(), schema_.EmptyBatch()};
    for (size_t index = 0; index < columns.size(); ++index)
      batch.rows[positions_[index]] = std::move(columns[index]);
    for (BadCell& cell : bad) {
      if (!batch.rejected.empty() && batch.rejected.back().row == cell.row) continue;
      batch.rejected.emplace_back(cell.row, positions_[cell.column], std::move(cell.reason));
    }
    rows_ += batch.size;
    return batch;
  }

  std::vector<v1::RowError> Explain(std::span<const RejectedRow> rejected) const {
    std::vector<v1::RowError> errors;
    for (const auto& [row, column, reason] : rejected) {
      errors.emplace_back(row, v1::ErrorKind::kInvalid,
                          std::format("Column '{}': {}", schema_.columns[column].name, reason));
    }
    return errors;
  }

  // Adds the errors of the latest batch.
  void Report(std::vector<v1::RowError> errors, v1::WriteResult& result) const {
    result.failed += errors.size();
    for (v1::RowError& error : errors) {
      error.row += earlier_rows_;
      if (result.errors.size() < v1::WriteResult::kMaxErrors) result.errors.push_back(std::move(error));
    }
  }

 private:
  TableReader(const Handle& handle, const Schema& schema, ArrowReader& stream)
      : handle_(handle), schema_(schema), stream_(stream) {}

  const Handle& handle_;
  const Schema& schema_;
  ArrowReader& stream_;
  std::vector<size_t> positions_;  // For each field, as are the types.
  std::vector<Type> types_;
  uint64_t earlier_rows_ = 0;
  uint64_t rows_ = 0;
};

// Appends the next batch, and adds its bad rows to `result`. False at the end.
Result<bool> LoadBatch(TableReader& reader, Load& load, v1::WriteResult& result) {
  std::optional<TableReader::Batch> batch = TRY(reader.Next());
  if (!batch) return false;
  for (size_t position = 0; position < batch->rows.size(); ++position) {
    if (batch->rows[position].size() == 0) load.AppendDefaults(position, batch->size, batch->rows[position]);
  }
  RoutedRows routed = RouteOthers(load, std::move(batch->rows), std::move(batch->rejected));
  reader.Report(reader.Explain(routed.rejected), result);
  TRY(load.Append(std::move(routed)));
  return true;
}

Result<v1::WriteResult> WriteAsLoad(const Handle::Call& call, const TableName& name,
                                    const TableDefinition& table, TableReader& reader) {
  const Schema& schema = table.schema;
  std::vector<ColumnId> changed;
  bool is_partial = false;
  for (size_t position = 0; position < schema.columns.size(); ++position) {
    const ColumnId id = schema.columns[position].id;
    if (std::ranges::contains(schema.key, id)) continue;
    if (reader.Gives(position)) changed.push_back(id);
    is_partial = is_partial || !reader.Gives(position);
  }
  LoadOptions options;
  if (is_partial && schema.has_unique_key()) options.changed_columns = std::move(changed);
  const std::unique_ptr<Load> load = TRY(call.database().BeginLoad(name.database, name.table, options));
  const auto is_alike = [](const ColumnSchema& a, const ColumnSchema& b) {
    return a.id == b.id && a.type == b.type && a.is_optional() == b.is_optional();
  };
  if (!std::ranges::equal(load->table().schema.columns, schema.columns, is_alike)) {
    return Fail(ErrorKind::kBusy, "The columns of table '{}' have just changed: try again", name.table);
  }
  v1::WriteResult result;
  while (TRY(LoadBatch(reader, *load, result))) {
  }
  result.applied = TRY(load->Commit()).loaded;
  TRY(call.AwaitDurability());
  result.time = {TRY(call.database().Now())};
  return result;
}

// False at the end.
Result<bool> WriteBatch(const Handle::Call& call, const TableName& name,
                        const std::shared_ptr<const TableDefinition>& table, Operation operation,
                        TableReader& reader, v1::WriteResult& result) {
  std::optional<TableReader::Batch> batch = TRY(reader.Next());
  if (!batch) return false;
  RowChanges changes{table, std::vector(batch->size, operation), std::move(batch->rows)};
  v1::WriteResult part = TRY(WriteChanges(call, name, std::move(changes), reader.Explain(batch->rejected)));
  result.time = part.time;
  result.applied += part.applied;
  result.ignored += part.ignored;
  if (!result.first_generated) result.first_generated = part.first_generated;
  reader.Report(std::move(part.errors), result);
  return true;
}

}  // namespace

Result<v1::WriteResult> WriteStream(const Handle::Call& call, const TableName& name, Operation operation,
                                    ArrowReader& stream) {
  const std::shared_ptr<const TableDefinition> table = TRY(name.Pin(call))->shared_definition();
  const Schema& schema = table->schema;
  TableReader reader = TRY(TableReader::Open(*name.handle, *table, stream));
  const bool may_add = operation <= Operation::kUpsert;
  const bool may_change = operation >= Operation::kUpsert && schema.has_unique_key();
  bool has_whole_rows = true;
  for (size_t position = 0; position < schema.columns.size(); ++position) {
    const ColumnSchema& column = schema.columns[position];
    if (reader.Gives(position) || (may_add && column.is_optional())) continue;
    has_whole_rows = false;
    if (schema.has_unique_key() && std::ranges::contains(schema.key, column.id)) {
      return Fail(ErrorKind::kInvalid, "Column '{}' needs a value: it is in the key", column.name);
    }
    if (may_add && !may_change) {
      return Fail(ErrorKind::kInvalid, "Column '{}' needs a value: it is NOT NULL and has no default",
                  column.name);
    }
  }
  // A load cannot tell which keys were there.
  if (has_whole_rows && may_add && (may_change || !schema.has_unique_key())) {
    return WriteAsLoad(call, name, *table, reader);
  }

  v1::WriteResult result;
  Result<bool> more = true;
  while (more && *more) more = WriteBatch(call, name, table, operation, reader, result);
  if (!more && result.applied > 0) {
    return FailAt(std::format("After the first {} rows, which are committed", reader.earlier_rows()),
                  more.error());
  }
  TRY(more);
  if (result.time.ticks == 0) result.time = {TRY(call.database().Now())};
  return result;
}

Result<TableDefinition> DefineTable(std::string_view name, std::span<const ArrowField> fields,
                                    std::span<const std::string> key) {
  TableDefinition table{.name = std::string(name)};
  Schema& schema = table.schema;
  for (const ArrowField& field : fields) {
    schema.AddColumn({.name = field.name, .type = field.type, .nullable = field.nullable});
  }
  for (const std::string& column : key) {
    const std::optional<size_t> position = schema.Find(column);
    if (!position) return NoSuchColumn(name, column);
    schema.columns[*position].nullable = false;
    schema.key.push_back(schema.columns[*position].id);
    schema.model = KeyModel::kPrimary;
  }
  table.hash_columns = schema.key;
  return table;
}

Status CreateFromStream(const Handle::Call& call, const TableName& name, TableDefinition table,
                        ArrowReader& stream) {
  const std::unique_ptr<Load> load = TRY(call.database().BeginCreateAndLoad(name.database, std::move(table)));
  TableReader reader = TRY(TableReader::Open(*name.handle, load->table(), stream));
  v1::WriteResult result;
  while (TRY(LoadBatch(reader, *load, result))) {
    if (result.errors.empty()) continue;
    return Fail(ErrorKind::kInvalid, "Row {}: {}", result.errors.front().row, result.errors.front().message);
  }
  TRY(load->Commit());
  return call.AwaitDurability();
}

}  // namespace lechwe::api
