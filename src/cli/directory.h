#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/environment.h"
#include "base/error.h"

namespace lechwe {

class Database;
class SqlEngine;

// What every command that opens a directory takes.
struct DirectoryOptions {
  std::string path;
  std::optional<std::string> volume;
  bool read_only = false;
  unsigned threads = 0;                  // Zero is one for each core.
  std::optional<uint64_t> memory_bytes;  // To share among cache, loads and queries. By default the machine's.
};

struct OpenDirectory {
  const Environment& environment;
  unsigned threads;  // Never zero.
  Database& database;
  SqlEngine& sql;
};

// Refuses URLs such as s3://bucket, which would otherwise be taken for relative paths.
Status CheckIsLocal(std::string_view path);

// Opens the directory, runs `work`, and closes the directory even if `work` fails. Returns the first error.
Status WithDirectory(const DirectoryOptions& options,
                     const std::function<Status(const OpenDirectory&)>& work);

}  // namespace lechwe
