#include "lechwe/write.h"

#include "api/change_builder.h"
#include "api/errors.h"

namespace lechwe::v1 {

void WriteResult::Check() const {
  if (errors.empty()) return;
  const RowError& first = errors.front();
  throw Error(first.kind, std::format("Row {}: {}{}", first.row, first.message,
                                      failed > 1 ? std::format(" ({} rows failed)", failed) : ""));
}

WriteBatch::WriteBatch(std::unique_ptr<api::ChangeBuilder> builder) : builder_(std::move(builder)) {}
WriteBatch::WriteBatch(WriteBatch&&) noexcept = default;
WriteBatch& WriteBatch::operator=(WriteBatch&&) noexcept = default;
WriteBatch::~WriteBatch() = default;

api::ChangeBuilder& WriteBatch::builder() const {
  if (!builder_) api::ThrowInvalid("The WriteBatch was moved from");
  return *builder_;
}

std::span<const ColumnInfo> WriteBatch::columns() const { return builder().heading().columns; }

size_t WriteBatch::size() const { return builder().size(); }

size_t WriteBatch::bytes() const { return builder().bytes(); }

WriteBatch& WriteBatch::Add(Operation operation) {
  builder().Add(operation);
  return *this;
}

WriteBatch& WriteBatch::Set(size_t position, const ValueView& value) {
  builder().Set(position, value);
  return *this;
}

WriteBatch& WriteBatch::Set(std::string_view column, const ValueView& value) {
  builder().Set(column, value);
  return *this;
}

WriteBatch& WriteBatch::SetKey(const Values& key) {
  api::ChangeBuilder& changes = builder();
  const std::vector<size_t>& positions = changes.heading().key_positions;
  if (key.size() != positions.size()) {
    changes.Refuse(api::WrongKeySize(changes.name().table, positions.size(), key.size()).error());
  }
  for (size_t part = 0; part < positions.size(); ++part) changes.Set(positions[part], key[part]);
  return *this;
}

WriteBatch& WriteBatch::SetAll(const Values& values) {
  api::ChangeBuilder& changes = builder();
  if (values.size() != columns().size()) {
    changes.Refuse(Fail(lechwe::ErrorKind::kInvalid, "Table '{}' has {} columns, but the row has {} values",
                        changes.name().table, columns().size(), values.size())
                       .error());
  }
  for (size_t position = 0; position < values.size(); ++position) changes.Set(position, values[position]);
  return *this;
}

void WriteBatch::Clear() { builder().Clear(); }

}  // namespace lechwe::v1
