#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/disk.h"
#include "base/environment.h"
#include "store/object_store.h"

namespace lechwe {

// Parts of buckets' objects, kept in a folder across restarts. Thread-safe. Nothing in it is trusted: each
// read is put to the checksum by which its reader refers to those bytes. So it needs no syncs, and whatever
// is damaged, stale or cannot be written is only a miss.
//
// A key stands for one object, and must do as part of a file's name.
class DiskCache {
 public:
  // As the size of a part at offset zero: all that was put there.
  static constexpr uint64_t kWhole = UINT64_MAX;

  // The caller holds a lock that keeps others out of the folder.
  static std::unique_ptr<DiskCache> Open(const Environment& environment, Path folder,
                                         uint64_t capacity_bytes);
  virtual ~DiskCache() = default;

  enum class Source : uint8_t { kWriter, kReader };
  // Returns whether it has the bytes now.
  virtual bool Put(std::string_view key, ObjectPart part, std::string_view bytes, Source source) = 0;

  // Finds only what lies within the bytes of one Put. What `is_sound` rejects is dropped.
  virtual std::optional<Buffer> Read(std::string_view key, ObjectPart part,
                                     const SoundnessTest& is_sound) = 0;
  // Reads nothing, so the bytes may yet prove unsound. They count from now on as worth what the part says.
  virtual bool Has(std::string_view key, ObjectPart part) = 0;

  // Drops the objects whose keys start with this.
  virtual void Forget(std::string_view prefix) = 0;

  // What its files take, each rounded up to whole blocks. Never above the capacity.
  virtual uint64_t bytes() const = 0;
  virtual uint64_t capacity() const = 0;
};

}  // namespace lechwe
