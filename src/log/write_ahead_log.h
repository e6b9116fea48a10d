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
  // acknowledged. A missing folder is an empty log. kBusy if the writer's recovery raced it: start over.
  static Status Replay(Disk& disk, const Path& folder, const ReplayFn& replay);

  ~WriteAheadLog();

  // Durable on return. Concurrent calls share a sync. After a failure the record may still be replayed.
  Result<LogIndex> Append(std::string_view record);

  // Replaces the whole log with this one record, dropping also those of overlapping appends that come
  // before it. After a crash, replay gives either the old log or the new one.
  Result<LogIndex> Restart(std::string_view first_record);

  // The log's size on disk.
  uint64_t bytes() const { return bytes_; }

 private:
  struct Request;

  WriteAheadLog(const Environment& environment, Path folder, std::unique_ptr<LogFileWriter> file);

  Result<LogIndex> Submit(Request request);
  void ServeQueue(std::unique_lock<std::mutex>& lock);
  Status Write(const std::vector<Request*>& batch);

  const Environment environment_;
  const Path folder_;
  std::unique_ptr<LogFileWriter> file_;  // Used only by the thread that set `writing_`.
  std::atomic<uint64_t> bytes_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable served_;
  std::vector<Request*> queue_;
  bool writing_ = false;
  std::optional<Error> failure_;
};

}  // namespace lechwe
