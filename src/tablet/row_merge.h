#pragma once

#include <optional>
#include <span>
#include <vector>

#include "schema/packed_row.h"

// What becomes of two rows with one key.

namespace lechwe {

// A rule for each column. If there is a list, the columns that are not in it keep their values.
std::vector<MergeRule> MergeRules(const Schema& schema,
                                  const std::optional<std::vector<ColumnId>>& changed_columns);

// Whether the later row simply takes the earlier one's place.
bool OnlyReplaces(std::span<const MergeRule> rules);

// Makes `out` the packed row that the two become. kInvalid, naming the column, if a sum is out of its range.
Status MergeRow(const RowLayout& layout, std::span<const MergeRule> rules, const char* earlier,
                const char* later, Buffer& out);

// One row for each key. Rows meet in the order in which they are given.
Result<RowBatch> MergeByKey(const RowLayout& layout, std::span<const MergeRule> rules,
                            std::vector<RowBatch> batches);

}  // namespace lechwe
