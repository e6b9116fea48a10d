#pragma once

#include <span>
#include <string_view>

#include "api/table_name.h"
#include "arrow/import.h"
#include "lechwe/database.h"

// Stores Arrow streams.
namespace lechwe::api {

// See v1::Table::Write.
Result<v1::WriteResult> WriteStream(const Handle::Call& call, const TableName& name, Operation operation,
                                    ArrowReader& reader);

Result<TableDefinition> DefineTable(std::string_view name, std::span<const ArrowField> fields,
                                    std::span<const std::string> key);

// Makes the table with all of the stream's rows, or fails at the first that is bad.
Status CreateFromStream(const Handle::Call& call, const TableName& name, TableDefinition table,
                        ArrowReader& reader);

}  // namespace lechwe::api
