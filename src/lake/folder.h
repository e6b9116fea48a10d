#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/codec.h"
#include "store/memory_cache.h"
#include "store/object_store.h"

namespace lechwe {

// Where one database's objects are kept. It outlives its folders.
struct Volume {
  ObjectStore& store;
  MemoryCache& cache;
  // Set when something may have been written that nothing names, and could not be deleted.
  std::atomic<bool> has_leftovers = false;
};

// The objects of a cluster, a database, a table or a partition. Whoever may still read or write them holds
// the folder, and so its parents. Thread-safe.
class Folder {
 public:
  Folder(Volume& volume, std::string name) : volume_(volume), name_(std::move(name)) {}
  Folder(std::shared_ptr<Folder> parent, std::string_view name)
      : volume_(parent->volume_), name_(parent->NameOf(name)), parent_(std::move(parent)) {}
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  // Everything in it is deleted when its last holder lets go.
  void Condemn() { is_condemned_ = true; }

  Volume& volume() const { return volume_; }
  const std::string& name() const { return name_; }
  std::string NameOf(std::string_view object) const { return name_ + std::string(object); }

  Status Create(std::string_view object, std::string_view bytes) const {
    return volume_.store.Create(NameOf(object), bytes);
  }
  // For an object that nothing names any more. A failure only leaves it behind.
  void Discard(std::string_view object) const;

  // Returns the checksum by which to refer to it.
  template <class T>
  Result<uint32_t> CreateSealed(std::string_view object, const T& value) const {
    const Buffer sealed = Seal(value);
    TRY(Create(object, sealed.view()));
    return ChecksumOfSealed(sealed.view());
  }

  template <class T>
  Result<T> ReadSealed(std::string_view object, uint32_t checksum) const {
    const Buffer sealed = TRY(MustExist(volume_.store.Read(NameOf(object))));
    Result<T> value = Unseal<T>(sealed.view(), checksum);
    if (!value) return FailAt(volume_.store.Locate(NameOf(object)), value.error());
    return value;
  }

 private:
  Volume& volume_;
  const std::string name_;
  const std::shared_ptr<Folder> parent_;
  std::atomic<bool> is_condemned_ = false;
};

}  // namespace lechwe
