#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/environment.h"
#include "store/object_store.h"

namespace lechwe {

// A request that is on its way. Thread-safe. If it is let go before it has been sent, it never is.
class PendingRead {
 public:
  virtual ~PendingRead() = default;
  // The bytes are valid while this lives. A request that still waits for a thread is sent from this one.
  virtual Result<std::string_view> Wait() = 0;
};

// What a store across a network offers to those who can spare it requests, or overlap them. Thread-safe.
class RemoteStore {
 public:
  // For tasks that mostly wait for this store.
  virtual Executor& waiters() = 0;

  // These ask the disk cache alone.
  virtual std::optional<Buffer> ReadLocal(std::string_view name, ObjectPart part,
                                          const SoundnessTest& is_sound) = 0;
  virtual bool IsLocal(std::string_view name, ObjectPart part) = 0;
  // The share of the disk cache that is in use. Fails, and says why, if that object's data is never put
  // there.
  virtual Result<double> CacheUsageFor(std::string_view name) = 0;

  // These ask the bucket alone, and offer the bytes to the disk cache. The caller verifies them.
  virtual Result<Buffer> Fetch(std::string_view name, ObjectPart part) = 0;
  virtual std::shared_ptr<PendingRead> StartFetch(std::string name, ObjectPart part) = 0;

 protected:
  ~RemoteStore() = default;
};

// Runs task(0) to task(count - 1), which mostly wait for the store: all at once if it is remote, else in
// turn.
Status RunOverlapped(ObjectStore& store, size_t count, const std::function<Status(size_t)>& task);

}  // namespace lechwe
