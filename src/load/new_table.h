#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "text/column_profile.h"
#include "text/options.h"

namespace lechwe {

// Gathers the columns of every file of a load, for the table that is to hold them.
class NewTable {
 public:
  // `options` must outlive this.
  explicit NewTable(const FileOptions& options) : options_(options) {}

  // A column of text, or some rows of one.
  Status Add(std::string_view name, const ColumnProfile& profile);
  // A column that has a type already.
  Status Add(std::string_view name, const Type& type);

  // The columns so far, in the order of the files.
  Schema Columns() const;

  Result<TableDefinition> Define(std::string name) const;

  // One for each column that is text although it may have been meant as numbers or dates.
  std::vector<std::string> Suggestions() const;

 private:
  struct NewColumn {
    std::string name;
    ColumnProfile profile;
    std::optional<Type> type;
  };

  Result<NewColumn*> FindOrAdd(std::string_view name, bool typed);

  const FileOptions& options_;
  std::vector<NewColumn> columns_;
  std::unordered_map<std::string, size_t> positions_;  // By name in lower case.
};

}  // namespace lechwe
