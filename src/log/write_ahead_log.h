#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "base/disk.h"
#include "base/environment.h"
#include "base/error.h"

namespace lechwe {

// Records count up from 1 without gaps, and Restart goes on counting.
using LogIndex = uint64_t;

// `record` is valid only during the call. An error stops the replay and is returned as it is.
using ReplayFn = std::function<Status(LogIndex, std::string_view record)>;

class LogFileWriter;

// A node's write-ahead log of opaque records. Thread-safe. docs/format.md has the layout.
//
// Replay gives every acknowledged record, and perhaps some whole ones after them. A torn tail is dropped;
// damage elsewhere is kCorrupt and names file and offset. Once a write or a sync has failed, nobody knows
// what the disk holds, so every change fails until the log is opened again.
class WriteAheadLog {
 public:
  // Records hold 1 byte to this many. Others are kInvalid, and do the log no harm.
  static constexpr uint64_t kMaxRecordBytes = uint64_t{1} << 30;

  // The log is the one file of this name in its folder.
  static constexpr std::string_view kFileName = "current.wal";

  // Replays the log in `folder`, or makes an empty one. What was replayed is durable on return.
  // Requires: the caller holds a lock that keeps other writers out.
  static Result<std::unique_ptr<WriteAheadLog>> Open(const Environment& environment, Path folder,
                                                     const ReplayFn& replay);

  // Changes nothing, and works beside a live writer, whose newest records it may see just before they are
  // acknowledged. A missing folder is an empty log.
  static Status Replay(Disk& disk, const Path& folder, const ReplayFn& replay);

  // Records that nobody has awaited are dropped.
  ~WriteAheadLog();

  // Sets aside disk space for a record of this size to be enqueued next. So a full disk is met here, where
  // failure does the log no harm, and not in Await. Seldom needs a system call.
  Status MakeRoom(uint64_t record_bytes);

  // Gives the record its place in the log. Does no I/O.
  Result<LogIndex> Enqueue(Buffer record);

  // Returns when that record and all before it are durable. Concurrent calls share a write and a sync. After
  // a failure the record may still be replayed.
  Status Await(LogIndex index);

  // The three steps above.
  Result<LogIndex> Append(std::string_view record);

  // Replaces the whole log, with all that is enqueued, by this one record. After a crash, replay gives either
  // the old log or the new one. If the new one cannot be written, the old one goes on unharmed: see health().
  Result<LogIndex> Restart(std::string_view first_record);

  // The error that every change now gets, if any.
  Status health() const;

  // The size of what has been written.
  uint64_t bytes() const { return bytes_; }

 private:
  WriteAheadLog(const Environment& environment, Path folder, std::unique_ptr<LogFileWriter> file);

  // These require the mutex.
  Status CheckHealth() const;
  Status CheckAcceptable(uint64_t record_bytes) const;
  void WriteQueue(std::unique_lock<std::mutex>& lock);

  const Environment environment_;
  const Path folder_;
  std::atomic<uint64_t> bytes_;

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable written_;
  std::unique_ptr<LogFileWriter> file_;  // While `writing_`, only the thread that set it may write.
  bool writing_ = false;
  std::vector<Buffer> queue_;
  uint64_t promised_bytes_ = 0;  // The most that the queue and the write in progress will add.
  LogIndex last_enqueued_;
  LogIndex last_durable_;
  std::optional<Error> failure_;
};

}  // namespace lechwe
