#pragma once

#include <algorithm>

#include "base/error.h"
#include "engine/database.h"

// What a session does whose durability is 'bucket'.
namespace lechwe {

inline Status CheckHasBucket(const Database& database) {
  const std::shared_ptr<const Snapshot> snapshot = database.Pin();
  if (std::ranges::any_of(snapshot->volumes,
                          [](const auto& entry) { return !entry.second->location.empty(); })) {
    return {};
  }
  return Fail(ErrorKind::kInvalid, "the durability 'bucket' needs a storage volume in a bucket");
}

// After a change has been committed.
inline Status AwaitBuckets(Database& database) {
  const Status synced = database.SyncBuckets();
  if (synced) return {};
  return FailAt("The change is in this directory's log, but may not be in the bucket", synced.error());
}

}  // namespace lechwe
