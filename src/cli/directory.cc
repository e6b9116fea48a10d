#include "cli/directory.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "base/system_environment.h"
#include "engine/database.h"
#include "sql/session.h"

namespace lechwe {
namespace {

constexpr uint64_t kLeastMemoryMiB = 256;

// The physical memory, or the container's limit if that is lower.
uint64_t MachineMemoryBytes() {
  auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

Status CheckOptions(const DirectoryOptions& options) {
  if (options.volume) return Fail(ErrorKind::kUnsupported, "--volume is not supported yet");
  if (options.path.empty()) return Fail(ErrorKind::kInvalid, "The directory's name is empty");
  TRY(CheckIsLocal(options.path));
  if (options.memory_bytes && *options.memory_bytes < kLeastMemoryMiB << 20) {
    return Fail(ErrorKind::kInvalid, "--memory is {} bytes, but must be at least {}MB", *options.memory_bytes,
                kLeastMemoryMiB);
  }
  return {};
}

// The writer spills inside the directory, where the next writer clears up after a crash. Readers may not
// write there, so each gets a folder that only its user can enter.
Result<Path> PrepareSpillFolder(Disk& disk, const DirectoryOptions& options) {
  if (!options.read_only) {
    Path folder = Path(options.path) / "lechwe-spill";
    TRY(disk.RemoveTree(folder));
    return folder;
  }
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "lechwe-spill-XXXXXX";
  if (!error && mkdtemp(folder.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) return Fail(ErrorKind::kIo, "Cannot make a temporary folder (see TMPDIR): {}", error.message());
  return folder;
}

}  // namespace

Status CheckIsLocal(std::string_view path) {
  const size_t end = path.find("://");
  if (end == std::string_view::npos) return {};
  return Fail(ErrorKind::kUnsupported, "{}:// locations are not supported yet: give a local path",
              path.substr(0, end));
}

Status WithDirectory(const DirectoryOptions& options,
                     const std::function<Status(const OpenDirectory&)>& work) {
  TRY(CheckOptions(options));
  const uint64_t memory_bytes = options.memory_bytes.value_or(MachineMemoryBytes());
  DatabaseOptions database_options{.read_only = options.read_only, .cache_bytes = memory_bytes / 4};
  database_options.load_buffer_bytes = std::min(database_options.load_buffer_bytes, memory_bytes / 8);

  SystemEnvironment system(options.threads);
  const Environment& environment = system.get();
  const auto database = TRY(Database::Open(environment, options.path, database_options));
  const SqlOptions sql_options{.threads = system.threads(),
                               .memory_bytes = memory_bytes / 2,
                               .spill_folder = TRY(PrepareSpillFolder(environment.disk, options))};

  const Status worked = [&]() -> Status {
    const auto sql = TRY(SqlEngine::Start(*database, sql_options));
    return work({environment, system.threads(), *database, *sql});
  }();
  const Status cleared = environment.disk.RemoveTree(sql_options.spill_folder);
  const Status closed = database->Close();
  TRY(worked);
  TRY(closed);
  return cleared;
}

}  // namespace lechwe
