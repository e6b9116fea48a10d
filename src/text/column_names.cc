#include "text/column_names.h"

#include <format>

#include "base/text.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

std::string LooseKey(std::string_view name) {
  std::string key = LowerAscii(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return key;
}

}  // namespace

ColumnNames::ColumnNames(const Schema& schema) {
  for (size_t position = 0; position < schema.columns.size(); ++position) {
    const std::string& name = schema.columns[position].name;
    exact_.emplace(LowerAscii(name), position);
    const auto [entry, added] = loose_.emplace(LooseKey(name), position);
    if (!added) entry->second.reset();
  }
}

std::optional<size_t> ColumnNames::Find(std::string_view name) const {
  if (const auto found = exact_.find(LowerAscii(name)); found != exact_.end()) return found->second;
  const auto found = loose_.find(LooseKey(name));
  return found == loose_.end() || found->first.empty() ? std::nullopt : found->second;
}

Result<std::vector<std::optional<size_t>>> MatchColumns(std::span<const std::string> names,
                                                        const Schema& schema, const FileOptions& options,
                                                        Omissions& omissions) {
  const ColumnNames columns(schema);
  std::vector<std::optional<size_t>> positions;
  std::vector<bool> filled(schema.columns.size());
  const std::string* unknown = nullptr;
  for (const std::string& name : names) {
    const std::optional<size_t> position = positions.emplace_back(columns.Find(name));
    if (!position) {
      omissions.AddColumn(name);
      if (unknown == nullptr) unknown = &name;
    } else if (filled[*position]) {
      return Fail(ErrorKind::kInvalid, "column {} is named twice", schema.columns[*position].name);
    } else {
      filled[*position] = true;
    }
  }
  for (size_t position = 0; position < filled.size(); ++position) {
    const ColumnSchema& column = schema.columns[position];
    if (filled[position]) continue;
    if (unknown != nullptr && !options.ignore_extra_columns) {
      return Fail(ErrorKind::kInvalid, "{}", DescribeUnknownColumn(*unknown, column.name));
    }
    if (!column.is_optional()) {
      return Fail(ErrorKind::kInvalid, "column {} is missing, and it is NOT NULL with no default",
                  column.name);
    }
  }
  return positions;
}

std::string DescribeUnknownColumn(std::string_view unknown, std::string_view unfilled) {
  return std::format(
      "the table has no column {}, and its column {} gets no value (correct the name, or pass "
      "--ignore-extra-columns)",
      QuoteForMessage(unknown), unfilled);
}

std::string NameByPosition(size_t index) { return std::format("c{}", index + 1); }

}  // namespace lechwe
