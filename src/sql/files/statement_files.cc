#include "sql/files/statement_files.h"

#include <charconv>

#include "catalog/volume_definition.h"

namespace lechwe {
namespace {

constexpr const char* kStateKey = "lechwe_files";

}  // namespace

StatementFiles& StatementFiles::Of(duckdb::ClientContext& context) {
  return *context.registered_state->GetOrCreate<StatementFiles>(kStateKey);
}

void StatementFiles::Forget(duckdb::ClientContext& context) { context.registered_state->Remove(kStateKey); }

Result<std::vector<std::string>> StatementFiles::ToArguments(const FileProperties& properties,
                                                             duckdb::Connection* connection) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : properties) {
    arguments.push_back(name);
    if (!IsBucketSetting(name)) {
      arguments.push_back(value);
    } else if (connection != nullptr) {
      std::vector<std::string>& secrets = Of(*connection->context).secrets_;
      arguments.push_back(std::to_string(secrets.size()));
      secrets.push_back(value);
    } else {
      return Fail(ErrorKind::kInvalid,
                  R"(a view cannot keep "{}": leave the settings of S3 to the environment)", name);
    }
  }
  return arguments;
}

Result<std::shared_ptr<FileSource>> StatementFiles::Open(duckdb::ClientContext& context,
                                                         const std::vector<std::string>& arguments) {
  FileProperties properties;
  for (size_t index = 0; index + 1 < arguments.size(); index += 2) {
    std::string& value = properties[arguments[index]] = arguments[index + 1];
    if (!IsBucketSetting(arguments[index])) continue;
    size_t number = SIZE_MAX;
    std::from_chars(value.data(), value.data() + value.size(), number);
    if (number >= secrets_.size()) return Fail(ErrorKind::kInvalid, R"(write FILES("name" = "value", ...))");
    value = secrets_[number];
  }
  std::shared_ptr<FileSource>& source = sources_[properties];
  if (!source) {
    ReadOptions options = TRY(ToReadOptions(std::move(properties)));
    std::vector<FoundFile> files = TRY(FindFiles(options));
    source = std::make_shared<FileSource>(std::move(options), std::move(files), context.interrupted);
  }
  return source;
}

std::string StatementFiles::Expose(const BucketFile& file) {
  const std::string& path = file.source->fetcher.files()[file.index].path;
  const std::scoped_lock lock(mutex_);
  std::string name = path;
  // Two calls may name one URL at different endpoints.
  for (int copy = 2; exposed_.try_emplace(name, file).first->second.source != file.source; ++copy) {
    name = std::format("{} ({})", path, copy);
  }
  return name;
}

std::optional<StatementFiles::BucketFile> StatementFiles::Find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = exposed_.find(name);
  return found == exposed_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lechwe
