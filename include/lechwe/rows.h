#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lechwe/value.h"

// Of Arrow's C data interface. Any Arrow library defines them.
struct ArrowSchema;
struct ArrowArrayStream;

namespace lechwe::api {
struct BatchData;
struct RowData;
class Cursor;
}  // namespace lechwe::api

namespace lechwe::v1 {

struct ColumnInfo {
  std::string name;
  Type type;
  bool nullable = true;

  bool operator==(const ColumnInfo&) const = default;
};

// One row, which owns its values: they last until it is filled again, even if the database closes. Filling
// the same Row many times saves allocations. Names of columns match in any case.
class Row {
 public:
  Row();
  Row(Row&&) noexcept;
  Row& operator=(Row&&) noexcept;
  ~Row();

  // Empty if it holds no row.
  std::span<const ColumnInfo> columns() const;
  size_t size() const { return columns().size(); }

  // These throw if there is no such column.
  ValueView operator[](size_t position) const;
  ValueView operator[](std::string_view name) const;

  // See ValueView::As.
  template <class T>
  T Get(size_t position) const {
    return (*this)[position].As<T>();
  }
  template <class T>
  T Get(std::string_view name) const {
    return (*this)[name].As<T>();
  }

 private:
  friend class Rows;
  friend class Table;

  api::RowData& data();

  std::unique_ptr<api::RowData> data_;
};

// Some rows as columns. Immutable and cheap to copy. It may outlive its database.
class Batch {
 public:
  std::span<const ColumnInfo> columns() const;
  // The number of rows, never zero.
  size_t size() const;

  ValueView At(size_t row, size_t column) const;
  // A byte for each row, 1 for NULL. May be empty if no row is NULL.
  std::span<const uint8_t> nulls(size_t column) const;

  // A column as it lies in memory. A NULL row holds any number. Throws unless T is the column's own type:
  //
  //   int8_t   BOOLEAN, TINYINT     int64_t        BIGINT, DATETIME (microseconds since 1970)
  //   int16_t  SMALLINT             Int128         LARGEINT
  //   int32_t  INT, DATE (days)     float, double  FLOAT, DOUBLE
  //
  // A DECIMAL is its digits: int16_t up to precision 4, int32_t up to 9, int64_t up to 18, and then Int128.
  template <class T>
    requires(std::is_signed_v<T> || std::same_as<T, Int128>)
  std::span<const T> values(size_t column) const {
    return {static_cast<const T*>(FixedValues(column, sizeof(T), std::is_floating_point_v<T>)), size()};
  }

 private:
  friend class Rows;

  explicit Batch(std::shared_ptr<const api::BatchData> data) : data_(std::move(data)) {}
  const void* FixedValues(size_t column, size_t width, bool is_float) const;

  std::shared_ptr<const api::BatchData> data_;
};

// The result of a scan, a diff, a multi-get or a statement. It is read once, from one snapshot, and produced
// as it is read. One thread at a time, but for Cancel. Reading throws once the database is closed.
class Rows {
 public:
  class Iterator;

  explicit Rows(std::shared_ptr<api::Cursor> cursor);
  Rows(Rows&&) noexcept;
  Rows& operator=(Rows&&) noexcept;
  ~Rows();

  // Empty for a statement that returns no rows.
  std::span<const ColumnInfo> columns() const;
  // For a statement that writes or exports rows.
  std::optional<uint64_t> affected_rows() const;

  // False at the end.
  bool Next(Row& row);
  // Nothing at the end.
  std::optional<Batch> NextBatch();
  // Hands the rows that are left to `out`, whose owner releases it. This object has none afterwards.
  void ExportTo(ArrowArrayStream* out);

  // for (const Row& row : rows)
  Iterator begin();
  std::default_sentinel_t end() { return {}; }

  // From any thread: makes reading fail with kCancelled, also through an exported stream.
  void Cancel();

 private:
  api::Cursor& cursor() const;

  std::shared_ptr<api::Cursor> cursor_;
  bool is_exported_ = false;
};

class Rows::Iterator {
 public:
  using value_type = Row;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(Rows& rows) : rows_(&rows) { ++*this; }

  const Row& operator*() const { return row_; }
  const Row* operator->() const { return &row_; }
  Iterator& operator++() {
    if (!rows_->Next(row_)) rows_ = nullptr;
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t) const { return rows_ == nullptr; }

 private:
  Rows* rows_;
  Row row_;
};

inline Rows::Iterator Rows::begin() { return Iterator(*this); }

}  // namespace lechwe::v1
