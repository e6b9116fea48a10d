#include "load/new_table.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "schema/parse_value.h"
#include "text/column_names.h"

namespace lechwe {
namespace {

// A type that holds every value of both.
std::optional<Type> CommonType(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a.is_integer() && b.is_integer()) return a.kind > b.kind ? a : b;
  if (a.kind != b.kind) return std::nullopt;
  if (a.kind != TypeKind::kDecimal) return a.length > b.length ? a : b;
  const uint8_t scale = std::max(a.scale, b.scale);
  const int precision = std::max(a.precision - a.scale, b.precision - b.scale) + scale;
  if (precision > kMaxDecimalPrecision) return std::nullopt;
  return Type{.kind = a.kind, .precision = static_cast<uint8_t>(precision), .scale = scale};
}

}  // namespace

Result<NewTable::NewColumn*> NewTable::FindOrAdd(std::string_view name, bool typed) {
  if (!columns_.empty() && columns_.front().type.has_value() != typed) {
    return Fail(ErrorKind::kUnsupported,
                "a table cannot be created from Parquet and text files at once: load one kind first");
  }
  const auto [entry, added] = positions_.emplace(LowerAscii(name), columns_.size());
  if (!added) return &columns_[entry->second];
  if (columns_.size() == kMaxFileColumns) {
    return Fail(ErrorKind::kInvalid, "the files have more than {} columns", kMaxFileColumns);
  }
  return &columns_.emplace_back(std::string(name));
}

Status NewTable::Add(std::string_view name, const ColumnProfile& profile) {
  TRY(FindOrAdd(name, /*typed=*/false))->profile.Merge(profile);
  return {};
}

Status NewTable::Add(std::string_view name, const Type& type) {
  NewColumn& column = *TRY(FindOrAdd(name, /*typed=*/true));
  const std::optional<Type> common = CommonType(column.type.value_or(type), type);
  if (!common) {
    return Fail(ErrorKind::kInvalid, "column {} is {} here but {} in an earlier file: create the table first",
                name, type.ToString(), column.type.value_or(type).ToString());
  }
  column.type = common;
  return {};
}

Schema NewTable::Columns() const {
  Schema schema;
  for (const NewColumn& column : columns_) {
    schema.AddColumn({.name = column.name, .type = column.type.value_or(column.profile.BestType())});
  }
  return schema;
}

Result<TableDefinition> NewTable::Define(std::string name) const {
  if (columns_.empty()) {
    return Fail(ErrorKind::kInvalid, "Cannot create the table {}: the input is empty", QuoteForMessage(name));
  }
  TableDefinition table{.name = std::move(name), .schema = Columns()};
  Schema& schema = table.schema;
  const ColumnNames names(schema);
  for (const std::string& key : options_.key) {
    const std::optional<size_t> position = names.Find(key);
    if (!position) {
      std::string all;
      for (const NewColumn& column : columns_) all += (all.empty() ? "" : ", ") + column.name;
      return Fail(ErrorKind::kInvalid, "--key names {}, but the columns are {}", QuoteForMessage(key), all);
    }
    ColumnSchema& column = schema.columns[*position];
    if (!column.nullable) return Fail(ErrorKind::kInvalid, "--key names {} twice", QuoteForMessage(key));
    column.nullable = false;
    column.type = columns_[*position].type.value_or(columns_[*position].profile.BestType(/*is_key=*/true));
    schema.model = KeyModel::kPrimary;
    schema.key.push_back(column.id);
  }
  table.hash_columns = schema.key;
  return table;
}

std::vector<std::string> NewTable::Suggestions() const {
  const Spelling spelling(options_);
  std::vector<std::string> suggestions;
  for (const NewColumn& column : columns_) {
    const std::string& example = column.profile.first_text();
    const std::string option = spelling.SuggestOption(example);
    if (option.empty() && !column.profile.is_mixed()) continue;
    suggestions.push_back(std::format("Column {} is text because of {}{}.", column.name,
                                      QuoteForMessage(example),
                                      option.empty() ? "" : std::format(" ({})", option)));
  }
  return suggestions;
}

}  // namespace lechwe
