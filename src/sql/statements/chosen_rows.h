#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <variant>

#include "sql/statements/execute.h"

namespace lechwe {

// What to work out for each row: the column at a position of the table, or an expression.
using RowItem = std::variant<size_t, syntax::Span>;

// Takes some rows. Their first column is a RowId if the table has no unique key. The others are the items.
using TakeChosen = std::function<Status(std::span<const ResultColumn> columns, const RowBatch& rows)>;

// Finds the rows that an UPDATE or DELETE means in the table as it is now, and gives each to `take` once,
// however often a join repeats it. Returns their number. `table` is the definition that the items were made
// for.
Result<uint64_t> ChooseRows(const StatementContext& context, const syntax::RowChoice& choice,
                            const TableDefinition& table, std::span<const RowItem> items,
                            const TakeChosen& take);

}  // namespace lechwe
