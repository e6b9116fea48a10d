#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/system_environment.h"
#include "sql/files/find_files.h"

namespace lechwe {

// Reads the files of one FILES(), each known by its place among them. Those in buckets come in pieces, many
// at once, and the latest pieces are kept. Thread-safe.
class RangeFetcher {
 public:
  static constexpr uint64_t kPieceBytes = uint64_t{2} << 20;
  // What is asked for beyond this may be dropped before it is read.
  static constexpr uint64_t kMostAheadBytes = uint64_t{32} << 20;
  static constexpr size_t kMostAheadFiles = 16;

  // Once `interrupted` is set, nobody waits for a request.
  RangeFetcher(std::vector<FoundFile> files, const std::atomic<bool>& interrupted);
  ~RangeFetcher();

  const std::vector<FoundFile>& files() const { return files_; }

  // Starts to fetch whatever is missing of bytes [begin, end). They may reach past the file's end.
  void Want(size_t file, uint64_t begin, uint64_t end) { Cover(file, begin, end); }
  Status Read(size_t file, uint64_t begin, std::span<char> out);

 private:
  struct Piece {
    uint64_t begin;
    uint64_t end;
    std::shared_future<Result<Buffer>> bytes;
  };
  using Key = std::pair<size_t, uint64_t>;  // A file, and where a piece of it ends.

  // The pieces of that range, in order.
  std::vector<Piece> Cover(size_t file, uint64_t begin, uint64_t end);
  Piece Start(size_t file, uint64_t begin, uint64_t end);
  Status ReadLocal(const FoundFile& file, uint64_t begin, std::span<char> out);

  const std::vector<FoundFile> files_;
  const std::atomic<bool>& interrupted_;
  std::atomic<bool> is_closing_ = false;
  std::mutex mutex_;
  std::map<Key, Piece> pieces_;  // None overlaps another.
  std::deque<Key> by_age_;
  uint64_t held_bytes_ = 0;
  SystemEnvironment machine_;  // Last, since its tasks use the rest.
};

}  // namespace lechwe
