#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "catalog/volume_definition.h"
#include "engine/options.h"
#include "engine/snapshot.h"
#include "lake/folder.h"
#include "store/cached_store.h"
#include "store/directory_store.h"

namespace lechwe {

struct BucketVolume {
  std::unique_ptr<Bucket> bucket;
  std::unique_ptr<CachedStore> store;
  Volume volume;
  bool is_dropped = false;  // Guarded by the mutex of Volumes.
};

// Fails, and says why, unless the volume can be dropped.
Status CheckIsUnused(const Snapshot& snapshot, const VolumeDefinition& volume);

// For a task on each of some tablets that writes little. In a bucket they mostly wait, so many run at once.
inline Executor& ExecutorFor(const Environment& environment, Id volume) {
  return volume == kLocalVolume ? environment.executor : environment.executor.ForWaiting();
}

// The stores of an open database, their caches, and their secrets. A volume stays open once it has been,
// since readers may outlast its drop. Thread-safe.
class Volumes {
 public:
  static constexpr const char* kStoreFolder = "store";
  static constexpr const char* kCacheFolder = "cache";
  static constexpr const char* kSecretsFile = "credentials";

  Volumes(const Environment& environment, Path directory, const DatabaseOptions& options);
  ~Volumes();

  // Call it before Attach, and as a writer only under the directory's lock.
  Status LoadSecrets();
  // Makes the secrets of `volume` durable, in the place of any that it had, and returns it with them hidden.
  // One that is hidden already stays as it was.
  Result<VolumeDefinition> KeepSecrets(VolumeDefinition volume);

  // A client of its own, which is not cached or counted. Hidden secrets are those that were kept.
  Result<std::unique_ptr<Bucket>> Connect(const VolumeDefinition& volume) const;
  // Opens a bucket under its id, or gives one that is open new settings. It makes no request.
  Status Attach(const VolumeDefinition& volume);

  // A later Attach under this id starts afresh: with its own location, and none of this one's garbage.
  void MarkDropped(Id id);

  // False for the directory of a reader that has none.
  bool Has(Id id) const { return id != kLocalVolume || !directory_.empty(); }
  Volume& local() { return local_; }
  // These require a volume that has been attached.
  BucketVolume& bucket(Id id) const;
  Volume& operator[](Id id) { return id == kLocalVolume ? local_ : bucket(id).volume; }

 private:
  struct Secrets {
    static constexpr std::string_view kMagic = "LKEY";
    std::map<Id, BucketSettings> by_volume;
    auto Fields(this auto& self) { return std::tie(self.by_volume); }
  };

  BucketSettings SettingsOf(const VolumeDefinition& volume) const;

  const Environment environment_;
  const Path directory_;
  const DatabaseOptions options_;
  DirectoryStore store_;
  MemoryCache cache_;
  Volume local_{store_, cache_};

  mutable std::recursive_mutex mutex_;  // Guards the rest.
  Secrets secrets_;
  std::unique_ptr<DiskCache> disk_cache_;  // Null until there is a bucket.
  std::map<Id, std::unique_ptr<BucketVolume>> buckets_;
  std::vector<std::unique_ptr<BucketVolume>> replaced_;
};

}  // namespace lechwe
