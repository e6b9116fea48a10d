#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "engine/head.h"
#include "engine/volumes.h"

namespace lechwe {

class Journal;

// Writes one bucket's head for a writer, and deletes what its heads have doomed. Thread-safe. Call it without
// the journal's turn.
//
// Nothing is deleted until a head that dooms it has been committed, and a doomed name is never used again by
// a writer that builds on that head. So whatever a deposed writer deletes, however late, is dead for its
// successor too.
class HeadKeeper {
 public:
  HeadKeeper(Journal& journal, Id volume, bool forces_takeover);

  // These two begin a writer's work. Both pass if the bucket cannot be reached, since only an open database
  // can be given new keys.

  // Before the directory records anything more. Fails if the bucket has moved past it.
  Status Inspect(Lineage lineage, Timestamp through);
  // Claims the next epoch. With `may_sweep`, nothing else is writing, and it looks for what a crash left.
  Status Enrol(bool may_sweep);

  // Passes once the bucket is known to be this writer's. No row is acknowledged before that.
  Status Claim();
  // Passes once the head has every change so far.
  Status Sync();
  // Whether a head is due: something has changed, and the last is nearly a minute old.
  bool IsDue() const;
  // Writes a head if anything has changed, or has become garbage.
  Status Checkpoint();
  Status DeleteDoomed();

  // Each writes the last head. The second is for a volume that has been dropped, and deletes its garbage at
  // once.
  Status Close();
  Status Release();

 private:
  bool HasNews() const;
  Status Judge(const FoundHead& found) const;
  Status Sweep();
  Status Delete(int64_t doomed_by_micros);

  // These require the mutex.
  Status Read();
  Status Write(Head::Stage stage);
  Status TryWrite(Head::Stage stage);
  Status RecordLineage();

  Journal& journal_;
  const Id id_;
  BucketVolume& bucket_;
  const uint64_t writer_;
  const uint64_t place_;  // See KnownWriter.
  const bool forces_takeover_;
  std::atomic<bool> is_claimed_ = false;
  std::atomic<Timestamp> covered_ = 0;       // The journal's change_time, as of the last head.
  std::atomic<int64_t> written_micros_ = 0;  // By the steady clock.
  std::atomic<int64_t> grace_micros_ = 0;    // As of the last head.

  std::mutex mutex_;  // Guards the rest, and is held through a head's requests.
  Lineage lineage_;
  std::optional<std::string> tag_;  // Nothing if the head must be read again.
  Status refusal_;                  // Once the bucket is known to be another's.
  bool may_be_empty_ = false;       // The recorded lineage allows a bucket with no head.
  bool was_tidy_ = false;
  bool has_ended_ = false;
  uint64_t epoch_ = 0;
  uint64_t sequence_ = 0;
  std::set<std::string> garbage_;  // That no head is known to have doomed.
  std::map<std::string, int64_t> doomed_;
};

}  // namespace lechwe
