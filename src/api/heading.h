#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/cells.h"
#include "lechwe/rows.h"
#include "schema/packed_row.h"

namespace lechwe::api {

// The columns of a result.
using Heading = std::vector<v1::ColumnInfo>;

v1::ColumnInfo ToPublic(const ColumnSchema& column);

// Names match in any case. The search starts at `guess`, and wraps around.
std::optional<size_t> FindByName(const Heading& heading, std::string_view name, size_t guess = 0);

std::unexpected<Error> NoSuchColumn(std::string_view table, std::string_view name);
std::unexpected<Error> WrongKeySize(std::string_view table, size_t key_size, size_t given);

// What calls need to know of one version of a table's columns. Immutable.
struct TableHeading {
  explicit TableHeading(std::shared_ptr<const RowLayout> row_layout);

  // Fills `key` from given[first, first + key's size), reusing its memory. False if no row can have that key.
  Result<bool> ConvertKey(const v1::Values& given, size_t first, std::vector<Value>& key) const;

  std::shared_ptr<const RowLayout> layout;
  Heading columns;
  std::vector<CellType> types;
  std::vector<size_t> key_positions;  // Of ScanKey.
};

}  // namespace lechwe::api
