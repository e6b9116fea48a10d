#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "schema/schema.h"
#include "text/options.h"
#include "text/records.h"

namespace lechwe {

// Finds a table's columns by the names that files give them: in any case and, where that leaves no doubt,
// with other spaces, hyphens or underscores ("Order Date" for order_date).
class ColumnNames {
 public:
  explicit ColumnNames(const Schema& schema);

  std::optional<size_t> Find(std::string_view name) const;

 private:
  std::unordered_map<std::string, size_t> exact_;
  std::unordered_map<std::string, std::optional<size_t>> loose_;  // Unset where two columns share the key.
};

// For each name of a file, the position of its column. Names that the table lacks go to `omissions`; that is
// an error while a column is left without a name, since one may be the other misspelt.
Result<std::vector<std::optional<size_t>>> MatchColumns(std::span<const std::string> names,
                                                        const Schema& schema, const FileOptions& options,
                                                        Omissions& omissions);

std::string DescribeUnknownColumn(std::string_view unknown, std::string_view unfilled);

// The name of a column that its file leaves unnamed.
std::string NameByPosition(size_t index);

}  // namespace lechwe
