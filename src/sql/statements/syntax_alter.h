#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/statements/syntax_table.h"

// The clauses of ALTER TABLE that change a table's definition, as the parser leaves them.
namespace lechwe::syntax {

// FIRST, AFTER a column, or neither.
struct ColumnPlace {
  bool is_first = false;
  std::optional<Located> after;
};

struct AddColumns {
  std::vector<ColumnDefinition> columns;
  ColumnPlace place;  // Only with one column.
  bool if_not_exists = false;
};

struct DropColumn {
  Located name;
  bool if_exists = false;
};

struct ModifyColumn {
  ColumnDefinition definition;
  ColumnPlace place;
};

struct RenameColumn {
  Located name;
  Located new_name;
};

struct SetColumnComment {
  Located name;
  std::string comment;
};

struct SetColumnDefault {
  Located name;
  DefaultClause clause;
};

struct AddPartitions {
  size_t offset = 0;
  Partitions partitions;
  Distribution distribution;
  bool if_not_exists = false;
};

struct DropPartitions {
  size_t offset = 0;
  std::vector<Located> names;
  std::optional<PartitionSeries> series;  // In place of names.
  bool if_exists = false;
};

struct RenamePartition {
  Located name;
  Located new_name;
};

struct SetComment {
  std::string comment;
};

struct SetProperties {
  std::map<std::string, std::string> properties;
};

using TableChange =
    std::variant<AddColumns, DropColumn, ModifyColumn, RenameColumn, SetColumnComment, SetColumnDefault,
                 AddPartitions, DropPartitions, RenamePartition, SetComment, SetProperties>;

}  // namespace lechwe::syntax
