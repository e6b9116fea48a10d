#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "api/directory.h"
#include "schema/column.h"

namespace lechwe {
class Session;
}

namespace lechwe::api {

// Where a result's rows come from. It may hold snapshots and threads.
class Source {
 public:
  virtual ~Source() = default;
  // Nothing at the end. A batch may have no rows.
  virtual Result<std::optional<RowBatch>> Next() = 0;
  // From any thread, if Next can wait for long.
  virtual void Cancel() {}
};

// What all of the library's objects for one directory share, and may keep after it has closed. It owns all
// that must not outlive the database, and lends it to calls. Thread-safe.
class Handle {
 public:
  using SourceId = uint64_t;

  // While it lives, the database stays open. Calls may nest.
  class Call {
   public:
    // Throws if the database is closed, or belongs to the parent of a forked process.
    explicit Call(Handle& handle) : Call(handle.InOwnProcess(), kInAnyProcess) {}
    // Saves a system call, for a get.
    static constexpr struct InAnyProcess {
    } kInAnyProcess{};
    Call(Handle& handle, InAnyProcess);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { handle_.Leave(count_); }

    Database& database() const { return handle_.owned_->directory->database(); }
    // After a change that was not made by SQL.
    Status AwaitDurability() const;

   private:
    Handle& handle_;
    std::atomic<uint32_t>& count_;
  };

  explicit Handle(std::unique_ptr<Directory> directory);
  ~Handle();

  // Cancels the sources, waits for calls to end, and closes the directory. Later calls do nothing.
  Status Close();
  // An error once Close has begun, for calls that go on for long.
  Status CheckOpen() const { return is_closed_ ? Closed() : Status(); }

  // The durability of the public Database.
  std::atomic<bool>& waits_for_bucket() { return waits_for_bucket_; }

  // Requires a Call. The source stays until Drop, but may be used only in a Call.
  SourceId Adopt(std::unique_ptr<Source> source, const void* group);
  // These do nothing for a source that is gone.
  void Drop(SourceId id);
  void Cancel(SourceId id);
  void CancelGroup(const void* group);

  // Sessions are reused, since each connects to DuckDB. Requires a Call.
  Result<std::unique_ptr<Session>> BorrowSession();
  // From the destructor of a source.
  void ReturnSession(std::unique_ptr<Session> session);

 private:
  struct Adopted {
    std::unique_ptr<Source> source;
    const void* group;
  };
  struct Owned {
    std::unique_ptr<Directory> directory;
    std::vector<std::unique_ptr<Session>> idle_sessions;
    std::map<SourceId, Adopted> sources;
  };
  // Threads count their calls apart, so that gets do not contend for a cache line.
  struct alignas(64) CallCount {
    std::atomic<uint32_t> count = 0;
  };

  static Status Closed();
  bool IsForked() const;
  Handle& InOwnProcess();
  // Counts a call, whether or not the database is open.
  std::atomic<uint32_t>& Enter();
  void Leave(std::atomic<uint32_t>& count);
  void CancelIf(auto is_meant);

  const pid_t process_;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> waits_for_bucket_ = false;
  std::array<CallCount, 32> calls_;
  std::mutex closing_;
  std::mutex mutex_;  // Guards the rest, but for the directory.
  std::unique_ptr<Owned> owned_;
  SourceId last_source_ = 0;
};

}  // namespace lechwe::api
