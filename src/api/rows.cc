#include "lechwe/rows.h"

#include "api/cursor.h"
#include "api/errors.h"
#include "arrow/export.h"
#include "schema/parse_value.h"

namespace lechwe::api {

v1::ValueView BatchData::At(size_t row, size_t column) const {
  const Column& values = rows[column];
  if (values.IsNull(row)) return {};
  return ViewCell((*heading)[column].type, [&]<class T>() { return values.At<T>(row); });
}

}  // namespace lechwe::api

namespace lechwe::v1 {
namespace {

void CheckIndex(size_t index, size_t count, const char* what) {
  if (index >= count) [[unlikely]] {
    api::ThrowInvalid("There is no {} {}: there are {}, counted from 0", what, index, count);
  }
}

const api::Heading& HeadingOf(const api::RowData* data) {
  if (data == nullptr || data->heading == nullptr) [[unlikely]] {
    api::ThrowInvalid("The Row holds no row");
  }
  return *data->heading;
}

// Ends the result when the consumer releases the stream, however long the Rows stays.
class ExportedCursor {
 public:
  explicit ExportedCursor(std::shared_ptr<api::Cursor> cursor) : cursor_(std::move(cursor)) {}
  ExportedCursor(ExportedCursor&&) = default;
  ~ExportedCursor() {
    if (cursor_) cursor_->End();
  }

  Result<bool> operator()(RowBatch& rows) {
    std::optional<RowBatch> next = TRY(cursor_->NextBatch());
    if (!next) return false;
    rows = *std::move(next);
    return true;
  }

 private:
  std::shared_ptr<api::Cursor> cursor_;
};

}  // namespace

Row::Row() = default;
Row::Row(Row&&) noexcept = default;
Row& Row::operator=(Row&&) noexcept = default;
Row::~Row() = default;

api::RowData& Row::data() {
  if (!data_) data_ = std::make_unique<api::RowData>();
  return *data_;
}

std::span<const ColumnInfo> Row::columns() const {
  return data_ && data_->heading != nullptr ? *data_->heading : std::span<const ColumnInfo>();
}

ValueView Row::operator[](size_t position) const {
  const api::Heading& heading = HeadingOf(data_.get());
  CheckIndex(position, heading.size(), "column");
  if (data_->batch) return data_->batch->At(data_->row, position);
  const char* bytes = data_->packed.bytes.data();
  if (RowLayout::IsNull(bytes, position)) return {};
  const RowLayout& layout = *data_->table->layout;
  return api::ViewCell(heading[position].type, [&]<class T>() { return layout.At<T>(bytes, position); });
}

ValueView Row::operator[](std::string_view name) const {
  const std::optional<size_t> position = api::FindByName(HeadingOf(data_.get()), name);
  if (!position) api::ThrowInvalid("The row has no column {}", QuoteForMessage(name));
  return (*this)[*position];
}

std::span<const ColumnInfo> Batch::columns() const { return *data_->heading; }

size_t Batch::size() const { return data_->size(); }

ValueView Batch::At(size_t row, size_t column) const {
  CheckIndex(row, size(), "row");
  CheckIndex(column, data_->rows.size(), "column");
  return data_->At(row, column);
}

std::span<const uint8_t> Batch::nulls(size_t column) const {
  CheckIndex(column, data_->rows.size(), "column");
  return data_->rows[column].nulls();
}

const void* Batch::FixedValues(size_t column, size_t width, bool is_float) const {
  CheckIndex(column, data_->rows.size(), "column");
  const Column& values = data_->rows[column];
  const bool fits = VisitLayout(values.layout(), [&]<class T>() {
    return !kIsBytes<T> && sizeof(T) == width && std::is_floating_point_v<T> == is_float;
  });
  if (!fits) {
    api::ThrowInvalid("Column '{}' is a {}, whose values are not {}-bit {}", columns()[column].name,
                      columns()[column].type.ToString(), 8 * width, is_float ? "floats" : "integers");
  }
  return values.bytes().data();
}

Rows::Rows(std::shared_ptr<api::Cursor> cursor) : cursor_(std::move(cursor)) {}
Rows::Rows(Rows&&) noexcept = default;
Rows& Rows::operator=(Rows&&) noexcept = default;
Rows::~Rows() = default;

api::Cursor& Rows::cursor() const {
  if (!cursor_) api::ThrowInvalid("The Rows was moved from");
  return *cursor_;
}

std::span<const ColumnInfo> Rows::columns() const { return cursor().heading(); }

std::optional<uint64_t> Rows::affected_rows() const { return cursor().affected_rows(); }

bool Rows::Next(Row& row) {
  row.data().heading = nullptr;
  return !is_exported_ && api::OrThrow(cursor().NextRow(row.data()));
}

std::optional<Batch> Rows::NextBatch() {
  if (is_exported_) return std::nullopt;
  std::optional<RowBatch> rows = api::OrThrow(cursor().NextBatch());
  if (!rows) return std::nullopt;
  return Batch(cursor().Share(*std::move(rows)));
}

void Rows::ExportTo(ArrowArrayStream* out) {
  if (out == nullptr) api::ThrowInvalid("There is no Arrow stream to fill");
  if (is_exported_) api::ThrowInvalid("The rows have been exported already");
  std::vector<ArrowField> fields;
  for (const auto& [name, type, nullable] : columns())
    fields.emplace_back(name, api::ToEngine(type), nullable);
  ExportStream(std::move(fields), ExportedCursor(cursor_), out);
  is_exported_ = true;
}

void Rows::Cancel() { cursor().Cancel(); }

}  // namespace lechwe::v1
