#include <memory>
#include <string>
#include <vector>

#include "arrow_rows.h"
#include "engine.h"
#include "lechwe/lechwe.h"
#include "statements.h"

namespace kv {
namespace {

lechwe::ValueView ValueOf(const Column& column, const Cell& cell) {
  return column.type == Type::kText ? lechwe::ValueView(cell.text) : lechwe::ValueView(cell.number);
}

class LechweSession final : public Session {
 public:
  LechweSession(const lechwe::Table& table, const Shape& shape)
      : table_(table), shape_(shape), batch_(table.NewBatch()) {}

  void Load() override {
    ArrowArrayStream rows = StreamRows(shape_);
    table_.Write(lechwe::Operation::kUpsert, &rows).Check();
  }

  void Get(const Row& row, Checksum& checksum) override {
    if (table_.Get(KeyValue(row), row_)) AddRow(checksum);
  }

  void MultiGet(std::span<const Row> rows, Checksum& checksum) override {
    keys_.clear();
    for (const Row& row : rows) keys_.push_back(KeyValue(row));
    AddRows(table_.MultiGet(keys_).rows, checksum);
  }

  void Scan(const Row& first, Checksum& checksum) override {
    AddRows(table_.Scan({.lower = {KeyValue(first)}, .ordered = true, .limit = kScanRows}), checksum);
  }

  void Write(Change change, std::span<const Row> rows) override {
    for (const Row& row : rows) {
      batch_.Upsert();
      for (size_t at = 0; at < shape_.columns.size(); ++at) {
        if (Gives(shape_, change, at)) batch_.Set(at, ValueOf(shape_.columns[at], row.cells[at]));
      }
    }
    table_.Write(batch_).Check();
  }

 private:
  lechwe::ValueView KeyValue(const Row& row) const { return ValueOf(shape_.columns[0], row.key()); }

  void AddRow(Checksum& checksum) const {
    for (size_t at = 0; const Column& column : shape_.columns) {
      const lechwe::ValueView value = row_[at++];
      column.type == Type::kText ? checksum.Add(value.As<std::string_view>())
                                 : checksum.Add(value.As<int64_t>());
    }
    checksum.EndRow();
  }

  void AddRows(lechwe::Rows rows, Checksum& checksum) {
    while (rows.Next(row_)) AddRow(checksum);
  }

  const lechwe::Table table_;
  const Shape& shape_;
  lechwe::WriteBatch batch_;
  lechwe::Row row_;
  std::vector<lechwe::ValueView> keys_;
};

class Lechwe final : public Engine {
 public:
  explicit Lechwe(const Setup& setup)
      : shape_(setup.shape),
        database_(lechwe::Database::Open(
            setup.directory,
            {.memory_bytes = setup.memory_bytes, .threads = static_cast<unsigned>(setup.threads)})) {
    database_.Sql(CreateStatement(shape_));
  }

  std::unique_ptr<Session> Connect() override {
    return std::make_unique<LechweSession>(database_.OpenTable("t"), shape_);
  }

 private:
  const Shape& shape_;
  lechwe::Database database_;
};

}  // namespace

std::unique_ptr<Engine> Engine::Open(const Setup& setup) { return std::make_unique<Lechwe>(setup); }

}  // namespace kv
