#include "api/heading.h"

#include "api/operand.h"
#include "base/text.h"
#include "engine/key_order.h"
#include "schema/parse_value.h"

namespace lechwe::api {

v1::ColumnInfo ToPublic(const ColumnSchema& column) {
  return {column.name, ToPublic(column.type), column.nullable};
}

std::optional<size_t> FindByName(const Heading& heading, std::string_view name, size_t guess) {
  for (size_t tries = 0; tries < heading.size(); ++tries, ++guess) {
    if (guess >= heading.size()) guess = 0;
    if (EqualsIgnoreCase(heading[guess].name, name)) return guess;
  }
  return std::nullopt;
}

std::unexpected<Error> NoSuchColumn(std::string_view table, std::string_view name) {
  return Fail(ErrorKind::kInvalid, "Table '{}' has no column {}", table, QuoteForMessage(name));
}

std::unexpected<Error> WrongKeySize(std::string_view table, size_t key_size, size_t given) {
  if (key_size == 0) return Fail(ErrorKind::kInvalid, "Table '{}' has no key", table);
  return Fail(ErrorKind::kInvalid, "The key of table '{}' has {} column{}, but {} value{} given", table,
              key_size, key_size == 1 ? "" : "s", given, given == 1 ? " was" : "s were");
}

TableHeading::TableHeading(std::shared_ptr<const RowLayout> row_layout) : layout(std::move(row_layout)) {
  const Schema& schema = layout->schema();
  for (const ColumnSchema& column : schema.columns) {
    columns.push_back(ToPublic(column));
    types.emplace_back(column.type);
  }
  for (const ColumnId id : ScanKey(schema)) key_positions.push_back(schema.PositionOf(id));
}

Result<bool> TableHeading::ConvertKey(const v1::Values& given, size_t first, std::vector<Value>& key) const {
  key.resize(key_positions.size());
  bool can_exist = true;
  for (size_t part = 0; part < key.size(); ++part) {
    const v1::ValueView& value = given[first + part];
    const CellType& type = types[key_positions[part]];
    if (const std::optional<Int128> stored = type.AsStoredInteger(value)) {
      key[part] = *stored;
    } else if (type.TakesBytesOf(value)) {
      auto* text = std::get_if<std::string>(&key[part]);
      (text != nullptr ? *text : key[part].emplace<std::string>()) = value.As<std::string_view>();
    } else {
      const ColumnSchema& column = layout->schema().columns[key_positions[part]];
      Operand operand = TRY(ToOperand(value, column));
      can_exist = can_exist && operand.side == 0 && (column.nullable || !IsNull(operand.value));
      key[part] = std::move(operand.value);
    }
  }
  return can_exist;
}

}  // namespace lechwe::api
