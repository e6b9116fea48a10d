#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "catalog/table_definition.h"

namespace lechwe {

// Whether a table may have this property, whatever else it has. Those that tune StarRocks' own storage and
// change no answer are kept too, so that pasted DDL runs and is shown again as it was. `name` is in lower
// case.
Status CheckTableProperty(std::string_view name, std::string_view value);

// The rest require that the table's properties have passed that check.
std::optional<std::string_view> TextProperty(const TableDefinition& table, std::string_view name);
std::optional<int64_t> NumberProperty(const TableDefinition& table, std::string_view name);

// datacache.enable: whether its data goes in the disk cache.
bool UsesDiskCache(const TableDefinition& table);
// durability: whether a change is acknowledged only once the table's bucket has it.
bool WaitsForBucket(const TableDefinition& table);

}  // namespace lechwe
