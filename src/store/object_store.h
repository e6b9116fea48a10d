#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"

namespace lechwe {

class RemoteStore;

struct ObjectInfo {
  std::string name;
  uint64_t size;
  int64_t modified_micros = 0;  // Since 1970, where the store tells.
};

// How much it matters that some bytes stay in the disk cache.
enum class Worth : uint8_t {
  kData,
  kAskedFor,  // Data that a user wants there.
  kIndex,     // What writes and plans need: footers, key indexes, Bloom filters and metadata.
};

struct ObjectPart {
  uint64_t offset = 0;
  uint64_t size = 0;
  Worth worth = Worth::kData;
};

// Whether bytes agree with the checksum by which their reader refers to them.
using SoundnessTest = std::function<bool(std::string_view)>;

// One object, for several reads. Thread-safe.
class OpenObject {
 public:
  virtual ~OpenObject() = default;

  // Exactly `size` bytes. kCorrupt if the object is shorter.
  virtual Result<Buffer> ReadRange(uint64_t offset, uint64_t size) = 0;

  // Whether it may be kept open for as long as it is useful. If not, it holds something scarce.
  // Ask once, before sharing it. The store outlives one that is kept.
  virtual bool MayBeKept() = 0;
};

// Immutable objects under names like "a/b/c.dat". Thread-safe. Every error names the object.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // Durable on return; after a crash the object is whole or absent. kAlreadyExists if the name is taken.
  virtual Status Create(std::string_view name, std::string_view bytes) = 0;

  // The same, and tells a cache in what parts to keep it. No ranged read will span two. None means one.
  virtual Status CreateInParts(std::string_view name, std::string_view bytes,
                               std::span<const ObjectPart> /*parts*/) {
    return Create(name, bytes);
  }

  // kNotFound if it is absent.
  virtual Result<Buffer> Read(std::string_view name) = 0;
  // The same for a sealed object. A cached copy with that checksum may stand for it. The caller verifies it.
  virtual Result<Buffer> ReadSealed(std::string_view name, uint32_t /*checksum*/) { return Read(name); }

  // kNotFound if it is absent.
  virtual Result<std::unique_ptr<OpenObject>> Open(std::string_view name) = 0;
  Result<Buffer> ReadRange(std::string_view name, uint64_t offset, uint64_t size) {
    return TRY(Open(name))->ReadRange(offset, size);
  }

  // Succeeds if it is absent. Durable on return.
  virtual Status Delete(std::string_view name) = 0;

  // Deletes every object under `folder`, which ends in '/'. Durable on return.
  virtual Status DeleteFolder(std::string_view folder) = 0;

  // The objects under `folder`, which is empty or ends in '/', at any depth, sorted by name. A Bucket takes
  // any start of a name.
  virtual Result<std::vector<ObjectInfo>> List(std::string_view folder) = 0;

  // Where users find `name`, for messages and SHOW output.
  virtual std::string Locate(std::string_view name) const = 0;

  // Null unless this is a bucket as tablets use it.
  virtual RemoteStore* remote() { return nullptr; }
};

// For reading an object that durable metadata names: its absence is damage.
template <class T>
Result<T> MustExist(Result<T> read) {
  if (!read && read.error().kind == ErrorKind::kNotFound) read.error().kind = ErrorKind::kCorrupt;
  return read;
}

}  // namespace lechwe
