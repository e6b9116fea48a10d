#include "store/cached_store.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/checksum.h"
#include "base/codec.h"
#include "base/hash.h"
#include "store/disk_cache.h"
#include "store/remote_store.h"

namespace lechwe {
namespace {

// A whole object up to this size is metadata, which is kept as indexes are.
constexpr uint64_t kMaxMetadataBytes = 8 << 20;

ObjectPart WholeOf(std::string_view bytes) {
  return {0, bytes.size(), bytes.size() <= kMaxMetadataBytes ? Worth::kIndex : Worth::kData};
}

bool IsSealedWith(std::string_view bytes, uint32_t checksum) {
  return bytes.size() >= sizeof(checksum) && ChecksumOfSealed(bytes) == checksum &&
         Checksum(bytes.substr(0, bytes.size() - sizeof(checksum))) == checksum;
}

class StartedFetch final : public PendingRead {
 public:
  StartedFetch(RemoteStore& store, std::string name, ObjectPart part)
      : store_(store), name_(std::move(name)), part_(part) {}

  void SendIfUnsent() {
    if (!is_sent_) std::ignore = Wait();
  }

  Result<std::string_view> Wait() override {
    is_sent_ = true;
    const std::scoped_lock lock(mutex_);
    if (!outcome_) outcome_ = store_.Fetch(name_, part_);
    return outcome_->transform(&Buffer::view);
  }

 private:
  RemoteStore& store_;
  const std::string name_;
  const ObjectPart part_;
  std::atomic<bool> is_sent_ = false;
  std::mutex mutex_;  // Guards the outcome, and is held for the request.
  std::optional<Result<Buffer>> outcome_;
};

class CachedBucket final : public CachedStore, public RemoteStore {
 public:
  CachedBucket(const Environment& environment, Bucket& bucket, DiskCache* cache)
      : waiters_(environment.executor.ForWaiting()),
        bucket_(bucket),
        cache_(cache),
        key_prefix_(std::format("{:016x}+", Hash(std::string_view(bucket.Locate(""))))) {}

  ~CachedBucket() override {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return submitted_ == 0; });
  }

  Status Create(std::string_view name, std::string_view bytes) override {
    return CreateInParts(name, bytes, {});
  }

  Status CreateInParts(std::string_view name, std::string_view bytes,
                       std::span<const ObjectPart> parts) override {
    TRY(bucket_.Create(name, bytes));
    Forget(name);  // Another object may have had the name.
    if (parts.empty()) Offer(name, WholeOf(bytes), bytes, DiskCache::Source::kWriter);
    for (const ObjectPart& part : parts) {
      Offer(name, part, bytes.substr(part.offset, part.size), DiskCache::Source::kWriter);
    }
    return {};
  }

  Result<Buffer> ReadSealed(std::string_view name, uint32_t checksum) override {
    const auto is_sound = [checksum](std::string_view bytes) { return IsSealedWith(bytes, checksum); };
    if (std::optional<Buffer> local = ReadLocal(name, {0, DiskCache::kWhole}, is_sound))
      return *std::move(local);
    Buffer bytes = TRY(bucket_.Read(name));
    if (is_sound(bytes.view())) Offer(name, WholeOf(bytes.view()), bytes.view(), DiskCache::Source::kReader);
    return bytes;
  }

  // With no checksum to test a copy by, these go to the bucket.
  Result<Buffer> Read(std::string_view name) override { return bucket_.Read(name); }
  Result<std::unique_ptr<OpenObject>> Open(std::string_view name) override { return bucket_.Open(name); }

  Status Delete(std::string_view name) override {
    Forget(name);
    return bucket_.Delete(name);
  }
  Status DeleteFolder(std::string_view folder) override {
    Forget(folder);
    return bucket_.DeleteFolder(folder);
  }
  Result<std::vector<ObjectInfo>> List(std::string_view folder) override { return bucket_.List(folder); }
  std::string Locate(std::string_view name) const override { return bucket_.Locate(name); }
  RemoteStore* remote() override { return this; }

  void SetUncached(std::vector<std::string> folders) override {
    const std::scoped_lock lock(mutex_);
    uncached_ = std::move(folders);
  }

  void Forget(std::string_view name) override {
    if (cache_ != nullptr) cache_->Forget(KeyOf(name));
  }

  Executor& waiters() override { return waiters_; }

  std::optional<Buffer> ReadLocal(std::string_view name, ObjectPart part,
                                  const SoundnessTest& is_sound) override {
    return cache_ != nullptr ? cache_->Read(KeyOf(name), part, is_sound) : std::nullopt;
  }

  bool IsLocal(std::string_view name, ObjectPart part) override {
    return cache_ != nullptr && cache_->Has(KeyOf(name), part);
  }

  Result<double> CacheUsageFor(std::string_view name) override {
    if (cache_ == nullptr || cache_->capacity() == 0) {
      return Fail(ErrorKind::kInvalid,
                  "there is no disk cache: it is turned off, or the database is read-only");
    }
    if (IsUncached(name)) return Fail(ErrorKind::kInvalid, "its property 'datacache.enable' is false");
    return static_cast<double>(cache_->bytes()) / static_cast<double>(cache_->capacity());
  }

  Result<Buffer> Fetch(std::string_view name, ObjectPart part) override {
    Buffer bytes = TRY(bucket_.ReadRange(name, part.offset, part.size));
    Offer(name, part, bytes.view(), DiskCache::Source::kReader);
    return bytes;
  }

  std::shared_ptr<PendingRead> StartFetch(std::string name, ObjectPart part) override {
    auto read = std::make_shared<StartedFetch>(*this, std::move(name), part);
    {
      const std::scoped_lock lock(mutex_);
      ++submitted_;
    }
    waiters_.Submit([this, wanted = std::weak_ptr(read)] {
      if (const auto held = wanted.lock()) held->SendIfUnsent();
      const std::scoped_lock lock(mutex_);
      if (--submitted_ == 0) idle_.notify_one();
    });
    return read;
  }

 private:
  // The object's whole location, in a form of which a folder's is a prefix. An object's ends in a mark, so
  // that it is a prefix of no other's.
  std::string KeyOf(std::string_view name) const {
    std::string key;
    key.reserve(key_prefix_.size() + name.size() + 1);
    key.append(key_prefix_).append(name);
    std::ranges::replace(key, '/', '+');
    if (!name.empty() && !name.ends_with('/')) key += '=';
    return key;
  }

  bool IsUncached(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(uncached_,
                               [name](const std::string& folder) { return name.starts_with(folder); });
  }

  void Offer(std::string_view name, ObjectPart part, std::string_view bytes, DiskCache::Source source) {
    if (cache_ == nullptr || (part.worth != Worth::kIndex && IsUncached(name))) return;
    cache_->Put(KeyOf(name), part, bytes, source);
  }

  Executor& waiters_;
  Bucket& bucket_;
  DiskCache* const cache_;
  const std::string key_prefix_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable idle_;
  size_t submitted_ = 0;  // Tasks that have not ended. Nobody need be waiting for their bytes.
  std::vector<std::string> uncached_;
};

}  // namespace

std::unique_ptr<CachedStore> CachedStore::Make(const Environment& environment, Bucket& bucket,
                                               DiskCache* cache) {
  return std::make_unique<CachedBucket>(environment, bucket, cache);
}

}  // namespace lechwe
