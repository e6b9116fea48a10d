#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "base/error.h"
#include "engine/database.h"
#include "sql/session.h"
#include "text/options.h"
#include "text/records.h"

namespace lechwe {

enum class LoadStage : uint8_t { kFindingTypes, kLoading, kCommitting };

struct LoadProgress {
  LoadStage stage = LoadStage::kLoading;
  uint64_t bytes = 0;                   // Read in this stage, before any decompression.
  std::optional<uint64_t> total_bytes;  // Unknown for pipes and Parquet.
  uint64_t rows = 0;
};

struct LoadContext {
  Database& database;
  Session& session;  // Reads Parquet.
  Executor& executor;
  unsigned threads;
  // Holds a copy of any pipe that must be read twice.
  std::filesystem::path scratch_folder;
  // Is called often, on the calling thread, and last just before the commit. Its error ends the load.
  std::function<Status(const LoadProgress&)> observe;
};

struct LoadReport {
  LoadSummary summary;
  bool merges = false;  // A row that meets its key is merged, and does not replace.
  uint64_t rejected = 0;
  Omissions omissions;
  std::optional<Schema> created;
  std::vector<std::string> suggestions;  // About the types of a created table.
};

// Loads the files, which are paths, globs or "-", in their order and as one transaction. Creates the table
// if it is missing. Not for use from one of the executor's tasks.
Result<LoadReport> LoadFiles(const LoadContext& context, std::string_view database, std::string_view table,
                             std::span<const std::string> files, const FileOptions& options);

}  // namespace lechwe
