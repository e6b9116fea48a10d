#include "lechwe/table.h"

#include <deque>

#include "api/change_builder.h"
#include "api/cursor.h"
#include "api/errors.h"
#include "api/scan_options.h"
#include "api/stream_writer.h"
#include "engine/row_cursor.h"
#include "engine/table_diff.h"

namespace lechwe::api {
namespace {

constexpr size_t kMultiGetBatchBytes = 1 << 20;
constexpr std::array<std::string_view, 3> kChangeNames = {"inserted", "updated", "deleted"};  // By RowChange.

class ScanSource final : public Source {
 public:
  explicit ScanSource(RowCursor cursor) : cursor_(std::move(cursor)) {}

  Result<std::optional<RowBatch>> Next() override { return cursor_.Next(); }

 private:
  RowCursor cursor_;
};

class DiffSource final : public Source {
 public:
  explicit DiffSource(TableDiff diff) : diff_(std::move(diff)) {}

  Result<std::optional<RowBatch>> Next() override {
    std::optional<DiffBatch> batch = TRY(diff_.Next());
    if (!batch) return std::nullopt;
    Column& names = batch->rows.emplace_back(Layout::kBytes);
    for (const RowChange change : batch->changes) names.Append(kChangeNames[std::to_underlying(change)]);
    return std::move(batch->rows);
  }

 private:
  TableDiff diff_;
};

// The answers of gets, turned into columns as they are read.
class PackedSource final : public Source {
 public:
  explicit PackedSource(std::shared_ptr<const RowLayout> layout) : layout_(std::move(layout)) {}

  void Add(std::string_view row) {
    if (batches_.empty() || batches_.back().MemoryBytes() >= kMultiGetBatchBytes)
      batches_.emplace_back(Layout::kBytes);
    batches_.back().Append(row);
  }

  Result<std::optional<RowBatch>> Next() override {
    if (batches_.empty()) return std::nullopt;
    std::vector<const char*> packed(batches_.front().size());
    for (size_t row = 0; row < packed.size(); ++row)
      packed[row] = batches_.front().At<std::string_view>(row).data();
    RowBatch rows = layout_->schema().EmptyBatch();
    layout_->Unpack(packed, rows);
    batches_.pop_front();
    return rows;
  }

 private:
  const std::shared_ptr<const RowLayout> layout_;
  std::deque<Column> batches_;
};

v1::Rows MakeRows(const TableName& name, std::unique_ptr<Source> source, Heading heading) {
  auto cursor = std::make_shared<Cursor>(name.handle, std::move(source));
  cursor->Describe(std::move(heading));
  return v1::Rows(std::move(cursor));
}

Heading HeadingOf(const ScanSpec& spec, const Schema& schema) {
  Heading heading;
  heading.reserve(spec.columns.size());
  for (const ColumnId id : spec.columns) heading.push_back(ToPublic(schema.column(id)));
  return heading;
}

size_t UniqueKeySize(const TableDefinition& table) {
  if (!table.schema.has_unique_key()) {
    ThrowInvalid("Table '{}' is a DUPLICATE KEY table, so a key does not name one row: scan it", table.name);
  }
  return table.schema.key.size();
}

v1::WriteResult WriteOne(const v1::Table& table, v1::WriteBatch& batch) {
  v1::WriteResult result = table.Write(batch);
  if (!result.errors.empty()) throw v1::Error(result.errors.front().kind, result.errors.front().message);
  return result;
}

}  // namespace
}  // namespace lechwe::api

namespace lechwe::v1 {

using api::OrThrow;
using Call = api::Handle::Call;

const std::string& Table::database() const { return name_->database; }

const std::string& Table::name() const { return name_->table; }

TableSchema Table::schema() const {
  static_assert(std::to_underlying(KeyModel::kAggregate) == std::to_underlying(lechwe::KeyModel::kAggregate));
  const Call call(*name_->handle);
  const auto heading = name_->HeadingOf(*OrThrow(name_->Pin(call)));
  return {heading->columns, static_cast<KeyModel>(heading->layout->schema().model), heading->key_positions};
}

bool Table::Get(const Values& key, Row& row, std::optional<Timestamp> as_of) const {
  api::RowData& data = row.data();
  data.heading = nullptr;
  const Call call(*name_->handle, Call::kInAnyProcess);
  const auto table = OrThrow(name_->Pin(call, as_of));
  if (const size_t size = api::UniqueKeySize(table->definition()); size != key.size()) {
    api::Throw(api::WrongKeySize(name(), size, key.size()).error());
  }
  if (!data.table || data.table->layout != table->shape().layout) data.table = name_->HeadingOf(*table);
  // The key may be a view of the row that is replaced.
  const bool can_exist = OrThrow(data.table->ConvertKey(key, 0, data.key));
  data.batch = nullptr;
  if (!can_exist || !OrThrow(table->Get(data.key, data.packed))) return false;
  data.heading = &data.table->columns;
  return true;
}

std::optional<Row> Table::Get(const Values& key, std::optional<Timestamp> as_of) const {
  Row row;
  return Get(key, row, as_of) ? std::optional(std::move(row)) : std::nullopt;
}

MultiGetResult Table::MultiGet(const Values& keys, std::optional<Timestamp> as_of) const {
  const Call call(*name_->handle);
  const auto table = OrThrow(name_->Pin(call, as_of));
  const size_t size = api::UniqueKeySize(table->definition());
  if (keys.size() % size != 0) api::Throw(api::WrongKeySize(name(), size, keys.size()).error());
  const auto heading = name_->HeadingOf(*table);
  auto rows = std::make_unique<api::PackedSource>(heading->layout);
  std::vector<bool> found(keys.size() / size);
  std::vector<lechwe::Value> key;
  PackedRow row;
  for (size_t index = 0; index < found.size(); ++index) {
    found[index] = OrThrow(heading->ConvertKey(keys, index * size, key)) && OrThrow(table->Get(key, row));
    if (found[index]) rows->Add(row.bytes.view());
  }
  return {std::move(found), api::MakeRows(*name_, std::move(rows), heading->columns)};
}

Rows Table::Scan(const ScanOptions& options) const {
  const Call call(*name_->handle);
  const auto table = OrThrow(name_->Pin(call, options.as_of));
  const ScanSpec spec = OrThrow(api::ToScanSpec(options, table->definition()));
  return api::MakeRows(*name_, std::make_unique<api::ScanSource>(OrThrow(RowCursor::Open(table, spec))),
                       api::HeadingOf(spec, table->definition().schema));
}

Rows Table::Diff(Timestamp from, Timestamp to, const ScanOptions& options) const {
  if (options.as_of) api::ThrowInvalid("A diff has its own two times, and takes no as_of");
  if (from > to) api::ThrowInvalid("A diff's first time must not be after its second");
  const Call call(*name_->handle);
  const auto table = OrThrow(name_->Pin(call, to));
  // Pinned second: if the history still reaches back to it, it did in `table`.
  if (OrThrow(name_->Pin(call, from))->core() != table->core()) {
    api::Throw(
        Fail(lechwe::ErrorKind::kBusy, "Table '{}' has just been replaced: try again", name()).error());
  }
  const ScanSpec spec = OrThrow(api::ToScanSpec(options, table->definition()));
  api::Heading heading = api::HeadingOf(spec, table->definition().schema);
  const Type change_type{.kind = TypeKind::kVarchar, .length = api::kChangeNames.front().size()};
  heading.emplace_back("_change", change_type, /*nullable=*/false);
  return api::MakeRows(*name_,
                       std::make_unique<api::DiffSource>(OrThrow(TableDiff::Open(*table, from.ticks, spec))),
                       std::move(heading));
}

WriteBatch Table::NewBatch() const {
  const Call call(*name_->handle);
  return WriteBatch(std::make_unique<api::ChangeBuilder>(name_, *OrThrow(name_->Pin(call))));
}

WriteResult Table::Write(WriteBatch& batch) const {
  api::ChangeBuilder& changes = batch.builder();
  const api::TableName& own = changes.name();
  if (own.handle != name_->handle || own.database != database() || own.table != name()) {
    changes.Clear();
    api::ThrowInvalid("The batch was made for another table, '{}.{}'", own.database, own.table);
  }
  return OrThrow(changes.Write());
}

WriteResult Table::Write(Operation operation, ArrowArrayStream* rows) const {
  ArrowReader reader = OrThrow(ArrowReader::Open(rows));
  return OrThrow(api::WriteStream(Call(*name_->handle), *name_, OrThrow(api::ToEngine(operation)), reader));
}

WriteResult Table::Write(Operation operation, std::span<const Cell> cells) const {
  WriteBatch batch = NewBatch();
  batch.Add(operation);
  for (const Cell& cell : cells) batch.Set(cell.column, cell.value);
  return api::WriteOne(*this, batch);
}

Timestamp Table::Delete(const Values& key) const { return api::WriteOne(*this, NewBatch().Delete(key)).time; }

bool Table::DeleteIgnore(const Values& key) const {
  return api::WriteOne(*this, NewBatch().DeleteIgnore(key)).applied != 0;
}

void Table::Flush() const { OrThrow(Call(*name_->handle).database().Flush(database(), name())); }

void Table::Compact() const { OrThrow(Call(*name_->handle).database().Compact(database(), name())); }

}  // namespace lechwe::v1
