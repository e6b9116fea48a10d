#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/disk.h"
#include "log/write_ahead_log.h"

// The bytes of a log file, as docs/format.md lays them out: a header, then frames that each hold a record or
// a seal. A seal is written only after a sync, so it proves that all before it was once whole. That is what
// tells damage from a torn tail.
namespace lechwe {

// Where the intact part of a log file ends, and what a writer needs to go on from there.
struct LogEnd {
  uint64_t salt;
  uint64_t offset;
  LogIndex next_index;
  bool sealed;  // No record follows the last seal.
};

// Passes each intact record to `replay`. `path` is for messages.
Result<LogEnd> ReadLogFile(File& file, const Path& path, const ReplayFn& replay);

// Adds to a log file. Not thread-safe, but for MakeRoom. Unusable after a failure of Append or Seal.
class LogFileWriter {
 public:
  // The most that a record takes in the file, with its seal.
  static uint64_t RoomFor(uint64_t record_bytes);

  // Writes and syncs a new file, which holds `first_record` unless that is empty. Any damage to these
  // bytes is an error for readers, so the file must get its real name only after this returns.
  static Result<LogEnd> WriteNew(Disk& disk, const Path& path, uint64_t salt, LogIndex first_index,
                                 std::string_view first_record);

  // Requires: `file` is open for overwriting, ends at `end` and is synced.
  LogFileWriter(std::unique_ptr<File> file, LogEnd end)
      : file_(std::move(file)), end_(end), zeros_end_(end.offset), room_end_(end.offset) {}

  // Sets aside room for the file to grow to `size`. May overlap other calls, but not itself or Close.
  Status MakeRoom(uint64_t size);

  // Makes the records durable with one write and one sync.
  Status Append(std::span<const Buffer> records);

  // Marks all records so far as synced. The seal itself is not durable until the next Append or Close.
  Status Seal();
  // Gives back the room that was not used.
  Status Close();

  uint64_t bytes() const { return end_.offset; }
  LogIndex next_index() const { return end_.next_index; }

 private:
  std::unique_ptr<File> file_;
  LogEnd end_;
  bool synced_ = true;
  uint64_t zeros_end_;  // The file has been written up to here.
  uint64_t room_end_;
};

}  // namespace lechwe
