#include "store/simulated_bucket.h"

#include <utility>

#include "base/hash.h"

namespace lechwe {
namespace {

std::string TagOf(std::string_view bytes) { return std::to_string(Hash(bytes)); }

}  // namespace

class SimulatedCloud::Client final : public Bucket {
 public:
  Client(SimulatedCloud& cloud, std::string location, Faults faults)
      : cloud_(cloud), location_(std::move(location)), faults_(std::move(faults)) {}

  Status Create(std::string_view name, std::string_view bytes) override {
    return Put(name, bytes, "", ErrorKind::kAlreadyExists);
  }

  Result<std::string> Replace(std::string_view name, std::string_view bytes, std::string_view tag) override {
    TRY(Put(name, bytes, tag, ErrorKind::kBusy));
    return TagOf(bytes);
  }

  Result<Buffer> Read(std::string_view name) override { return Get(name, 0, std::string::npos); }

  Result<Tagged> ReadTagged(std::string_view name) override {
    Buffer bytes = TRY(Read(name));
    std::string tag = TagOf(bytes.view());
    return Tagged{std::move(bytes), std::move(tag)};
  }

  Result<std::unique_ptr<OpenObject>> Open(std::string_view name) override {
    return std::make_unique<Object>(*this, std::string(name));
  }

  Status Delete(std::string_view name) override { return DeleteMany(std::vector{std::string(name)}); }

  Status DeleteMany(std::span<const std::string> names) override {
    if (names.empty()) return {};
    std::vector<std::string> keys;
    for (const std::string& name : names) keys.push_back(Locate(name));
    return Send(Request::kDelete, names.front(), &RequestCounts::deletes, [&objects = cloud_.objects_, keys] {
      for (const std::string& key : keys) objects.erase(key);
      return Status();
    });
  }

  Status DeleteFolder(std::string_view folder) override {
    std::vector<std::string> names;
    for (ObjectInfo& object : TRY(List(folder))) names.push_back(std::move(object.name));
    return DeleteMany(names);
  }

  Result<std::vector<ObjectInfo>> List(std::string_view folder) override {
    std::vector<ObjectInfo> listed;
    TRY(Send(Request::kList, folder, &RequestCounts::lists, [&] {
      const std::string prefix = Locate(folder);
      for (auto at = cloud_.objects_.lower_bound(prefix);
           at != cloud_.objects_.end() && at->first.starts_with(prefix); ++at) {
        listed.emplace_back(at->first.substr(location_.size() + 1), at->second.size());
      }
      return Status();
    }));
    return listed;
  }

  std::string Locate(std::string_view name) const override { return std::format("{}/{}", location_, name); }

  Status Configure(const BucketSettings& /*settings*/) override { return {}; }

  RequestCounts counts() const override {
    const std::scoped_lock lock(cloud_.mutex_);
    return counts_;
  }

 private:
  class Object final : public OpenObject {
   public:
    Object(Client& client, std::string name) : client_(client), name_(std::move(name)) {}
    Result<Buffer> ReadRange(uint64_t offset, uint64_t size) override {
      return client_.Get(name_, offset, size);
    }
    bool MayBeKept() override { return true; }

   private:
    Client& client_;
    const std::string name_;
  };

  // `serve` runs under the cloud's mutex. That of a put or a delete may outlive the client.
  Status Send(Request request, std::string_view name, uint64_t RequestCounts::* count,
              std::function<Status()> serve) {
    const Fate fate = faults_ ? faults_(request, Locate(name)) : Fate::kServed;
    const std::scoped_lock lock(cloud_.mutex_);
    ++(counts_.*count);
    if (fate == Fate::kServed) return serve();
    ++counts_.failed;
    if (fate == Fate::kReplyLost) std::ignore = serve();
    if (fate == Fate::kStalled && (request == Request::kPut || request == Request::kDelete)) {
      cloud_.stalled_.push_back(std::move(serve));
    }
    return Fail(ErrorKind::kIo, "{}: {}", Locate(name),
                fate == Fate::kTruncated ? "the reply was cut short" : "the store did not answer");
  }

  Status Put(std::string_view name, std::string_view bytes, std::string_view tag, ErrorKind refusal) {
    return Send(
        Request::kPut, name, &RequestCounts::puts,
        [&cloud = cloud_, key = Locate(name), bytes = std::string(bytes), tag = std::string(tag),
         refusal]() -> Status {
          const auto found = cloud.objects_.find(key);
          // Like MinIO, it takes any tag for an absent object.
          if (found != cloud.objects_.end() && TagOf(found->second) != tag && !cloud.ignores_conditions_) {
            return Fail(refusal, "{}: another write came first", key);
          }
          cloud.objects_[key] = bytes;
          return {};
        });
  }

  Result<Buffer> Get(std::string_view name, uint64_t offset, uint64_t size) {
    Buffer bytes;
    TRY(Send(Request::kGet, name, &RequestCounts::gets, [&]() -> Status {
      const auto found = cloud_.objects_.find(Locate(name));
      if (found == cloud_.objects_.end())
        return Fail(ErrorKind::kNotFound, "{} does not exist", Locate(name));
      if (size != std::string::npos && offset + size > found->second.size()) {
        return Fail(ErrorKind::kCorrupt, "{} is too short", Locate(name));
      }
      bytes.Append(std::string_view(found->second).substr(offset, size));
      counts_.bytes_read += bytes.size();
      return {};
    }));
    return bytes;
  }

  SimulatedCloud& cloud_;
  const std::string location_;
  const Faults faults_;
  RequestCounts counts_;  // Guarded by the cloud's mutex.
};

BucketOpener SimulatedCloud::Opener(Faults faults) {
  return [this, faults = std::move(faults)](const std::string& location, const BucketSettings& /*settings*/) {
    return Result<std::unique_ptr<Bucket>>(std::make_unique<Client>(*this, location, faults));
  };
}

void SimulatedCloud::DeliverStalled() {
  const std::scoped_lock lock(mutex_);
  for (const auto& serve : std::exchange(stalled_, {})) std::ignore = serve();
}

std::map<std::string, std::string> SimulatedCloud::Objects() const {
  const std::scoped_lock lock(mutex_);
  return objects_;
}

void SimulatedCloud::Put(const std::string& name, std::string bytes) {
  const std::scoped_lock lock(mutex_);
  objects_[name] = std::move(bytes);
}

}  // namespace lechwe
