#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lechwe/rows.h"
#include "lechwe/value.h"

namespace lechwe::api {
class ChangeBuilder;
}

namespace lechwe::v1 {

// Kudu's. An Ignore form does nothing where the plain one would fail for its key. A DUPLICATE KEY table takes
// only the first three, which all add the row.
enum class Operation : uint8_t {
  kInsert,  // Fails with kAlreadyExists if the key is there.
  kInsertIgnore,
  kUpsert,  // Inserts, or changes the given columns. In an AGGREGATE KEY table it aggregates.
  kUpdate,  // Changes the given columns. Fails with kNotFound if the key is not there.
  kUpdateIgnore,
  kDelete,  // Needs only the key. Fails with kNotFound if it is not there.
  kDeleteIgnore,
};

struct Cell {
  std::string_view column;
  ValueView value;
};

struct RowError {
  uint64_t row = 0;                      // Counted from 0.
  ErrorKind kind = ErrorKind::kInvalid;  // kAlreadyExists or kNotFound for its key, else kInvalid.
  std::string message;
};

// Rows fail one by one. Those that did not are durable.
struct [[nodiscard]] WriteResult {
  Timestamp time;  // A read as of this time sees the write.
  uint64_t applied = 0;
  uint64_t ignored = 0;
  uint64_t failed = 0;
  std::vector<RowError> errors;  // In row order. For an Arrow stream, at most the first kMaxErrors.
  // The first AUTO_INCREMENT value that a batch was given. Its later rows that needed one count up from it.
  std::optional<int64_t> first_generated;

  static constexpr size_t kMaxErrors = 100'000;

  // Throws the first row's error, if there is one.
  void Check() const;
};

// Changes to one table, for Table::Write to apply in order and at one time. One thread at a time.
//
//   batch.Upsert().Set("id", 7).Set("name", "Ada");
//
// It keeps the columns that the table had when it was made, so positions hold across an ALTER. A value that
// its column cannot hold makes that row fail in Table::Write. A batch holds at most 64 MiB.
class WriteBatch {
 public:
  WriteBatch(WriteBatch&&) noexcept;
  WriteBatch& operator=(WriteBatch&&) noexcept;
  ~WriteBatch();

  std::span<const ColumnInfo> columns() const;
  // The number of rows.
  size_t size() const;
  // Roughly, of their values.
  size_t bytes() const;

  // Each of these starts a row.
  WriteBatch& Add(Operation operation);
  WriteBatch& Insert() { return Add(Operation::kInsert); }
  WriteBatch& InsertIgnore() { return Add(Operation::kInsertIgnore); }
  WriteBatch& Upsert() { return Add(Operation::kUpsert); }
  WriteBatch& Update() { return Add(Operation::kUpdate); }
  WriteBatch& UpdateIgnore() { return Add(Operation::kUpdateIgnore); }
  WriteBatch& Delete(const Values& key) { return Add(Operation::kDelete).SetKey(key); }
  WriteBatch& DeleteIgnore(const Values& key) { return Add(Operation::kDeleteIgnore).SetKey(key); }

  // These give cells of the latest row, and copy their text. If they throw, as for an unknown column, that
  // row will fail too.
  WriteBatch& Set(size_t position, const ValueView& value);
  WriteBatch& Set(std::string_view column, const ValueView& value);
  // A value for each key column, in the key's order.
  WriteBatch& SetKey(const Values& key);
  // A value for each column, in the table's order.
  WriteBatch& SetAll(const Values& values);

  void Clear();

 private:
  friend class Table;

  explicit WriteBatch(std::unique_ptr<api::ChangeBuilder> builder);
  api::ChangeBuilder& builder() const;

  std::unique_ptr<api::ChangeBuilder> builder_;
};

}  // namespace lechwe::v1
