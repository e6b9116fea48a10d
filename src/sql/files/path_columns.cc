#include "sql/files/path_columns.h"

#include <duckdb/common/hive_partitioning.hpp>

namespace lechwe {

using duckdb::HivePartitioning;

Result<std::vector<duckdb::Value>> ValuesInPath(duckdb::ClientContext& context, const std::string& path,
                                                std::span<const std::string> names) {
  const std::map<std::string, std::string> folders = HivePartitioning::Parse(path);
  std::vector<duckdb::Value> values;
  for (const std::string& name : names) {
    const auto found = folders.find(HivePartitioning::Escape(name));
    if (found == folders.end())
      return Fail(ErrorKind::kInvalid, "{} lies in no folder named {}=...", path, name);
    values.push_back(HivePartitioning::GetValue(context, name, found->second, duckdb::LogicalType::VARCHAR));
  }
  return values;
}

std::string FolderOf(const std::string& name, const Type& type, const Value& value) {
  std::string text = "__HIVE_DEFAULT_PARTITION__";
  if (!IsNull(value)) text = FormatValue(type, value);
  if (!IsNull(value) && type.kind == TypeKind::kBoolean) text = value == Value(Int128{1}) ? "true" : "false";
  return std::format("{}={}/", HivePartitioning::Escape(name), HivePartitioning::Escape(text));
}

}  // namespace lechwe
