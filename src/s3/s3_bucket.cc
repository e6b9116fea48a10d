#include "s3/s3_bucket.h"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <type_traits>

#include "base/parallel.h"
#include "base/system_environment.h"
#include "s3/failure.h"
#include "s3/retrier.h"
#include "s3/settings.h"

namespace lechwe::s3 {
namespace {

// S3 takes up to 10,000 parts of 5 MiB or more, and deletes up to 1,000 keys at once.
constexpr uint64_t kPartBytes = uint64_t{16} << 20;
constexpr uint64_t kMostParts = 10'000;
constexpr size_t kDeleteBatch = 1000;
constexpr uint64_t kPieceBytes = uint64_t{8}
                                 << 20;  // Of a read. One connection is far slower than the network.
constexpr unsigned kTransferThreads = 16;

constexpr uint64_t CountOf(uint64_t total, uint64_t each) { return (total + each - 1) / each; }

// The SDK is some thirty libraries. Loading them here spares every process that has no bucket.
Result<std::unique_ptr<Transport>> OpenTransport(const std::string& bucket, const Access& access) {
  void* module = dlopen("liblechwe_aws.so", RTLD_LAZY | RTLD_LOCAL);
  void* entry = module ? dlsym(module, "LechweOpenS3Transport") : nullptr;
  if (!entry) return Fail(ErrorKind::kIo, "cannot load the S3 client: {}; install Lechwe again", dlerror());
  return std::unique_ptr<Transport>(
      reinterpret_cast<decltype(&LechweOpenS3Transport)>(entry)(bucket, access));
}

// All that a change of settings replaces. A call keeps the one that it began with.
struct Connection {
  Connection(const Environment& machine, Access settings, std::unique_ptr<Transport> opened)
      : access(std::move(settings)),
        transport(std::move(opened)),
        retrier(
            machine.clock, machine.random, [](auto time) { std::this_thread::sleep_for(time); },
            access.timeout) {}

  const Access access;
  const std::unique_ptr<Transport> transport;
  Retrier retrier;
};

class S3Bucket final : public Bucket {
 public:
  explicit S3Bucket(Location location) : location_(std::move(location)) {}

  Status Configure(const BucketSettings& settings) override {
    Access access = TRY(ResolveAccess(settings));
    auto transport = TRY(OpenTransport(location_.bucket, access));
    auto connection = std::make_shared<Connection>(machine_.get(), std::move(access), std::move(transport));
    const std::scoped_lock lock(mutex_);
    connection_.swap(connection);
    return {};
  }

  Status Create(std::string_view name, std::string_view bytes) override {
    const auto written = Replace(name, bytes, "");
    if (written) return {};
    if (written.error().kind != ErrorKind::kBusy) return std::unexpected(written.error());
    return Fail(ErrorKind::kAlreadyExists, "{} already exists", Locate(name));
  }

  Result<std::string> Replace(std::string_view name, std::string_view bytes, std::string_view tag) override {
    Random& random = machine_.get().random;
    const Target target{.key = TRY(KeyOf(name)),
                        .expected_tag = std::string(tag),
                        .write_id = std::format("{:016x}{:016x}", random.Next(), random.Next())};
    Outcome<std::string> written = Upload(target, bytes);
    for (int tries = 1; !written && IsConflict(written.error()) && tries < Retrier::kMostAttempts; ++tries) {
      connection()->retrier.BackOff(tries);
      written = Upload(target, bytes);
    }
    if (written) return *written;
    const Failure& failure = written.error();
    const bool is_refused = IsUnmet(failure) || IsAbsent(failure);
    if (!is_refused && failure.code != "NoSuchUpload") return Failed("write", target.key, failure);

    // What is in the way may be this very write, whose reply was lost. That is so even after one attempt,
    // since curl sends a request again by itself if an old connection dies. Equal bytes would not prove it.
    const auto found = Send(&RequestCounts::gets, [&](Transport& s3) { return s3.Head(target.key); });
    if (found && found->write_id == target.write_id) return found->tag;
    if (!found && found.error().status != 404) return Failed("write", target.key, found.error());
    if (!is_refused) return Failed("write", target.key, failure);
    return Fail(ErrorKind::kBusy, "{} was changed by another writer", Locate(name));
  }

  Result<Buffer> Read(std::string_view name) override {
    const std::string key = TRY(KeyOf(name));
    auto first = Get(key, Range{.offset = 0, .size = kPieceBytes}, {});
    if (!first && first.error().status == 416) return Buffer("");  // No range fits an empty object.
    if (!first) return Failed("read", key, first.error());
    Buffer bytes(first->overflow);
    if (first->object_size > first->size) {
      const uint64_t rest = first->object_size - first->size;
      TRY(ReadPieces(key, first->size, {bytes.Extend(rest), rest}, first->tag));
    }
    return bytes;
  }

  Result<Tagged> ReadTagged(std::string_view name) override {
    const std::string key = TRY(KeyOf(name));
    auto whole = Get(key, std::nullopt, {});
    if (!whole) return Failed("read", key, whole.error());
    return Tagged{.bytes = Buffer(whole->overflow), .tag = std::move(whole->tag)};
  }

  Result<std::unique_ptr<OpenObject>> Open(std::string_view name) override {
    return std::make_unique<Object>(*this, TRY(KeyOf(name)));
  }

  Status Delete(std::string_view name) override {
    const std::string key = TRY(KeyOf(name));
    const auto deleted = Send(&RequestCounts::deletes, [&](Transport& s3) { return s3.Delete(key); });
    if (!deleted && !IsAbsent(deleted.error())) return Failed("delete", key, deleted.error());
    return {};
  }

  Status DeleteMany(std::span<const std::string> names) override {
    std::vector<std::string> keys;
    for (const std::string& name : names) keys.push_back(TRY(KeyOf(name)));
    return DeleteKeys(keys);
  }

  Status DeleteFolder(std::string_view folder) override {
    if (!folder.ends_with('/')) return Fail(ErrorKind::kInvalid, "the folder '{}' must end in '/'", folder);
    std::vector<std::string> keys;
    for (ListedPage::Entry& entry : TRY(ListKeys(folder))) keys.push_back(std::move(entry.key));
    return DeleteKeys(keys);
  }

  Result<std::vector<ObjectInfo>> List(std::string_view folder) override {
    std::vector<ObjectInfo> objects;
    for (const ListedPage::Entry& entry : TRY(ListKeys(folder))) {
      // Consoles make an empty object of that kind to show a folder.
      if (entry.key.ends_with('/')) continue;
      objects.push_back({.name = entry.key.substr(location_.prefix.size()),
                         .size = entry.size,
                         .modified_micros = entry.modified_micros});
    }
    std::ranges::sort(objects, {}, &ObjectInfo::name);  // Directory buckets list in any order.
    return objects;
  }

  std::string Locate(std::string_view name) const override {
    return location_.Url(location_.prefix + std::string(name));
  }

  RequestCounts counts() const override {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

 private:
  using Counter = uint64_t RequestCounts::*;

  class Object final : public OpenObject {
   public:
    Object(S3Bucket& bucket, std::string key) : bucket_(bucket), key_(std::move(key)) {}

    Result<Buffer> ReadRange(uint64_t offset, uint64_t size) override {
      Buffer bytes;
      TRY(bucket_.ReadPieces(key_, offset, {bytes.Extend(size), size}, ""));
      return bytes;
    }

    bool MayBeKept() override { return true; }

   private:
    S3Bucket& bucket_;
    const std::string key_;
  };

  std::shared_ptr<Connection> connection() const {
    const std::scoped_lock lock(mutex_);
    return connection_;
  }

  void Count(Counter counter, uint64_t amount = 1) {
    const std::scoped_lock lock(mutex_);
    counts_.*counter += amount;
  }

  Result<std::string> KeyOf(std::string_view name) const {
    if (name.empty() || WouldBeShortened(name)) {
      return Fail(ErrorKind::kInvalid, "cannot use {}: a key must not have '//', '.' or '..' as a part",
                  Locate(name));
    }
    return location_.prefix + std::string(name);
  }

  std::unexpected<Error> Failed(std::string_view verb, std::string_view key, const Failure& failure) const {
    if (IsAbsent(failure)) return Fail(ErrorKind::kNotFound, "{} does not exist", location_.Url(key));
    return Fail(ErrorKind::kIo, "cannot {} {}: {}", verb, location_.Url(key),
                Explain(failure, connection()->access));
  }

  // Makes a request until it is answered or given up.
  template <class Request>
  std::invoke_result_t<Request, Transport&> Send(Counter kind, const Request& request) {
    const auto used = connection();
    std::invoke_result_t<Request, Transport&> outcome;
    const Outcome<void> ended = used->retrier.Run([&]() -> Outcome<void> {
      outcome = request(*used->transport);
      Count(kind);
      if (outcome) return {};
      if (IsTransient(outcome.error())) Count(&RequestCounts::failed);
      return std::unexpected(outcome.error());
    });
    if (!ended) return std::unexpected(ended.error());
    return outcome;
  }

  Outcome<Download> Get(const std::string& key, std::optional<Range> range, std::span<char> into) {
    auto got = Send(&RequestCounts::gets, [&](Transport& s3) { return s3.Get(key, range, into); });
    if (got) Count(&RequestCounts::bytes_read, got->size);
    return got;
  }

  // All pieces must be of one version of the object: of `tag`, unless that is empty.
  Status ReadPieces(const std::string& key, uint64_t offset, std::span<char> into, std::string_view tag) {
    std::vector<std::string> tags(CountOf(into.size(), kPieceBytes));
    TRY(RunInParallel(machine_.get().executor, tags.size(), [&](size_t index) -> Status {
      const uint64_t start = index * kPieceBytes;
      const Range range{.offset = offset + start, .size = std::min(kPieceBytes, into.size() - start)};
      auto got = Get(key, range, into.subspan(start, range.size));
      if (!got && got.error().status != 416) return Failed("read", key, got.error());
      if (!got || got->size != range.size) {
        return Fail(ErrorKind::kCorrupt, "{} is cut short: it should have {} bytes at offset {}",
                    location_.Url(key), into.size(), offset);
      }
      tags[index] = std::move(got->tag);
      return {};
    }));
    for (const std::string& each : tags) {
      if (each != (tag.empty() ? tags.front() : tag)) {
        return Fail(ErrorKind::kIo, "{} was replaced while it was being read", location_.Url(key));
      }
    }
    return {};
  }

  template <class Request>
  Outcome<std::string> SendBytes(std::string_view bytes, const Request& request) {
    auto tag = Send(&RequestCounts::puts, request);
    if (tag) Count(&RequestCounts::bytes_written, bytes.size());
    return tag;
  }

  // After a conflict, S3 wants an upload in parts to start over.
  Outcome<std::string> Upload(const Target& target, std::string_view bytes) {
    if (bytes.size() <= kPartBytes)
      return SendBytes(bytes, [&](Transport& s3) { return s3.Put(target, bytes); });
    const std::string upload =
        TRY(Send(&RequestCounts::puts, [&](Transport& s3) { return s3.BeginUpload(target); }));
    auto tag = UploadParts(target, upload, bytes);
    // Parts are billed until then. None is in flight, so once is enough.
    if (!tag) {
      std::ignore =
          Send(&RequestCounts::deletes, [&](Transport& s3) { return s3.AbortUpload(target, upload); });
    }
    return tag;
  }

  Outcome<std::string> UploadParts(const Target& target, const std::string& upload, std::string_view bytes) {
    const uint64_t part_bytes = std::max(kPartBytes, CountOf(bytes.size(), kMostParts));
    std::vector<Outcome<std::string>> parts(CountOf(bytes.size(), part_bytes));
    // Its error only stops the other parts. The failure itself is in `parts`.
    std::ignore = RunInParallel(machine_.get().executor, parts.size(), [&](size_t index) -> Status {
      const std::string_view part = bytes.substr(index * part_bytes, part_bytes);
      parts[index] =
          SendBytes(part, [&](Transport& s3) { return s3.PutPart(target, upload, index + 1, part); });
      if (!parts[index]) return Failed("write", target.key, parts[index].error());
      return {};
    });
    std::vector<std::string> tags;
    for (Outcome<std::string>& part : parts) tags.push_back(TRY(std::move(part)));
    return Send(&RequestCounts::puts, [&](Transport& s3) { return s3.FinishUpload(target, upload, tags); });
  }

  Result<std::vector<ListedPage::Entry>> ListKeys(std::string_view start) {
    const std::string prefix = location_.prefix + std::string(start);
    std::vector<ListedPage::Entry> entries;
    std::string next;
    do {
      auto page = Send(&RequestCounts::lists, [&](Transport& s3) { return s3.List(prefix, next); });
      if (!page) return Failed("list", prefix, page.error());
      for (ListedPage::Entry& entry : page->entries) {
        // Callers delete what is listed.
        if (entry.key.starts_with(prefix)) entries.push_back(std::move(entry));
      }
      next = std::move(page->next);
    } while (!next.empty());
    return entries;
  }

  Status DeleteKeys(std::span<const std::string> keys) {
    return RunInParallel(machine_.get().executor, CountOf(keys.size(), kDeleteBatch), [&](size_t index) {
      const auto rest = keys.subspan(index * kDeleteBatch);
      return DeleteBatch({rest.begin(), rest.begin() + std::min(rest.size(), kDeleteBatch)});
    });
  }

  // The request succeeds even if keys fail. Those are sent again, unless one of them has failed for good.
  Status DeleteBatch(std::vector<std::string> keys) {
    const auto deleted = Send(&RequestCounts::deletes, [&](Transport& s3) -> Outcome<void> {
      std::vector<Undeleted> left = TRY(s3.DeleteBatch(keys));
      std::erase_if(left, [](const Undeleted& each) { return IsAbsent(each.failure); });
      if (left.empty()) return {};
      std::ranges::stable_partition(left, [](const Undeleted& each) { return !IsTransient(each.failure); });
      keys.clear();
      for (const Undeleted& each : left) keys.push_back(each.key);
      return std::unexpected(left.front().failure);
    });
    if (deleted) return {};
    const std::string others = keys.size() > 1 ? std::format(" and {} more", keys.size() - 1) : "";
    return Failed("delete", keys.front() + others, deleted.error());
  }

  const Location location_;
  SystemEnvironment machine_{
      kTransferThreads};  // Its threads wait for the network, so cores do not limit them.

  mutable std::mutex mutex_;  // Guards the rest.
  std::shared_ptr<Connection> connection_;
  RequestCounts counts_;
};

}  // namespace
}  // namespace lechwe::s3

namespace lechwe {

Result<std::unique_ptr<Bucket>> OpenS3Bucket(const std::string& location, const BucketSettings& settings) {
  auto bucket = std::make_unique<s3::S3Bucket>(TRY(s3::ParseLocation(location)));
  TRY(bucket->Configure(settings));
  return bucket;
}

}  // namespace lechwe
