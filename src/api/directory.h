#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/system_environment.h"
#include "engine/check.h"

namespace lechwe {

class Database;
class SqlEngine;

struct DirectoryOptions {
  std::string path;  // Or, for a reader, a bucket's location.
  // These three are DatabaseOptions'.
  std::optional<std::string> volume;
  bool forces_takeover = false;
  std::optional<uint64_t> disk_cache_bytes;
  bool read_only = false;
  unsigned threads = 0;  // Zero is one for each core.
  // To share among cache, memory rowsets, loads and queries. By default the machine's.
  std::optional<uint64_t> memory_bytes;
  std::optional<uint64_t> cache_bytes;  // Instead of its share.
  bool compacts_by_itself = true;
};

// Whether it is a URL such as s3://bucket/prefix, and so no relative path.
inline bool IsLocation(std::string_view path) { return path.contains("://"); }

// Checks the database in a directory or a bucket.
Result<CheckReport> CheckDatabase(const std::string& path);

// A database on the real machine, as the program and the library both open it. Thread-safe, but for Close.
class Directory {
 public:
  static Result<std::unique_ptr<Directory>> Open(const DirectoryOptions& options);
  ~Directory();

  // Requires that no session or snapshot is left. Nothing may follow it.
  Status Close();

  const Environment& environment() { return system_.get(); }
  // Never zero.
  unsigned threads() const { return system_.threads(); }
  Database& database() const { return *database_; }
  // Made on first use.
  Result<SqlEngine*> Sql();

 private:
  Directory(unsigned threads, uint64_t query_bytes);

  const uint64_t query_bytes_;
  SystemEnvironment system_;
  std::unique_ptr<Database> database_;
  std::mutex sql_mutex_;  // Guards the rest.
  Path spill_folder_;     // A reader may not write in the directory, and gets a temporary one.
  std::unique_ptr<SqlEngine> sql_;
};

// Opens the directory, runs `work`, and closes the directory even if `work` fails. Returns the first error.
Status WithDirectory(const DirectoryOptions& options, const std::function<Status(Directory&)>& work);

}  // namespace lechwe
