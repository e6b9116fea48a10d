#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/codec.h"
#include "lake/garbage.h"
#include "store/memory_cache.h"
#include "store/object_store.h"

namespace lechwe {

// Where one database's objects are kept. It outlives its folders.
struct Volume {
  ObjectStore& store;
  MemoryCache& cache;
  // Set when something may have been written that nothing names, and could not be deleted.
  std::atomic<bool> has_leftovers = false;
  std::atomic<int64_t> condemned = 0;  // How many are still held.
  Garbage garbage;
};

// Something in a volume that, once condemned, becomes garbage when its last holder lets go. Thread-safe.
class Disposable {
 public:
  Disposable(const Disposable&) = delete;
  Disposable& operator=(const Disposable&) = delete;

  void Condemn() { SetCondemned(true); }
  void Keep() { SetCondemned(false); }

  Volume& volume() const { return volume_; }

 protected:
  explicit Disposable(Volume& volume) : volume_(volume) {}
  ~Disposable() = default;

  // For the destructor.
  void Release(const std::string& folder, std::string_view name);

 private:
  void SetCondemned(bool is_condemned);

  Volume& volume_;
  std::atomic<bool> is_condemned_ = false;
};

// The objects of a cluster, a database, a table or a partition. Whoever may still read or write them holds
// the folder, and so its parents. Thread-safe.
class Folder : public Disposable {
 public:
  Folder(Volume& volume, std::string name) : Disposable(volume), name_(std::move(name)) {}
  Folder(std::shared_ptr<Folder> parent, std::string_view name)
      : Disposable(parent->volume()), name_(parent->NameOf(name)), parent_(std::move(parent)) {}
  ~Folder() { Release(name_, {}); }

  const std::string& name() const { return name_; }
  std::string NameOf(std::string_view object) const { return name_ + std::string(object); }

  Status Create(std::string_view object, std::string_view bytes,
                std::span<const ObjectPart> parts = {}) const {
    return volume().store.CreateInParts(NameOf(object), bytes, parts);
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
    const Buffer sealed = TRY(MustExist(volume().store.ReadSealed(NameOf(object), checksum)));
    Result<T> value = Unseal<T>(sealed.view(), checksum);
    if (!value) return FailAt(volume().store.Locate(NameOf(object)), value.error());
    return value;
  }

 private:
  const std::string name_;
  const std::shared_ptr<Folder> parent_;
};

// One object. Whoever may still read it holds this, and no object has two. Thread-safe.
class HeldObject : public Disposable {
 public:
  HeldObject(std::shared_ptr<Folder> folder, std::string name)
      : Disposable(folder->volume()), folder_(std::move(folder)), name_(std::move(name)) {}
  ~HeldObject() { Release(folder_->name(), name_); }

  // It starts out condemned, so work that fails or is given up leaves nothing behind.
  static Result<std::shared_ptr<HeldObject>> Create(std::shared_ptr<Folder> folder, std::string name,
                                                    std::string_view bytes,
                                                    std::span<const ObjectPart> parts = {});

  const Folder& folder() const { return *folder_; }
  const std::string& name() const { return name_; }

 private:
  const std::shared_ptr<Folder> folder_;
  const std::string name_;
};

}  // namespace lechwe
