#pragma once

#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "shape.h"

namespace kv {

// A benchmark that meets an error has no figure to give.
[[noreturn]] inline void Abandon(const std::string& cause) {
  std::fprintf(stderr, "%s\n", cause.c_str());
  std::_Exit(1);
}

// Depends on every cell of the rows that were read, but not on the order of the rows.
class Checksum {
 public:
  void Add(int64_t number) { row_ = row_ * 33 + number; }
  void Add(std::string_view text) { Add(static_cast<int64_t>(XXH3_64bits(text.data(), text.size()))); }
  void Add(const Column& column, const Cell& cell) {
    column.type == Type::kText ? Add(cell.text) : Add(cell.number);
  }
  void EndRow() {
    sum_ += (row_ ^ row_ >> 32) * 0x9e3779b97f4a7c15;
    row_ = 0;
  }

  uint64_t value() const { return sum_; }

 private:
  uint64_t row_ = 0;
  uint64_t sum_ = 0;
};

enum class Change : uint8_t {
  kUpsert,         // Every column. The engine learns whether the key was there.
  kPut,            // The same, but the engine may write without looking.
  kPartialUpsert,  // The key and the patched columns.
};

inline bool IsWhole(Change change) { return change != Change::kPartialUpsert; }
inline bool Gives(const Shape& shape, Change change, size_t column) {
  return IsWhole(change) || column == 0 || shape.columns[column].is_patched;
}

// One thread's way into an engine. Reads add every cell of each row, its key first, to the checksum. Of the
// rows that they are given, only the keys are set.
class Session {
 public:
  virtual ~Session() = default;

  // Fills the empty table with version 0 of every row, by the engine's fastest way. Leaves it durable, with
  // nothing to compact.
  virtual void Load() = 0;

  virtual void Get(const Row& row, Checksum& checksum) = 0;
  virtual void MultiGet(std::span<const Row> rows, Checksum& checksum) = 0;
  // The first kScanRows rows in key order, from this one on.
  virtual void Scan(const Row& first, Checksum& checksum) = 0;
  // One commit, synced before it returns.
  virtual void Write(Change change, std::span<const Row> rows) = 0;
};

inline constexpr int kScanRows = 50;
inline constexpr int kMultiGetRows = 100;

struct Setup {
  // The shares that Lechwe makes of its memory limit, and that the peers are given.
  uint64_t cache_bytes() const { return memory_bytes / 4; }
  uint64_t write_buffer_bytes() const { return std::min(memory_bytes / 8, uint64_t{512} << 20); }

  const Shape& shape;
  std::string directory;
  uint64_t memory_bytes;
  int threads;  // For background work and for queries.
};

class Engine {
 public:
  // Creates the table `t` if it is not there. Each program links one engine's definition of this.
  static std::unique_ptr<Engine> Open(const Setup& setup);
  virtual ~Engine() = default;

  virtual std::unique_ptr<Session> Connect() = 0;
};

}  // namespace kv
