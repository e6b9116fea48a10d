#include "engine/volumes.h"

#include "store/disk_cache.h"

namespace lechwe {
namespace {

constexpr const char* kNewSecretsFile = "credentials.new";

}  // namespace

Status CheckIsUnused(const Snapshot& snapshot, const VolumeDefinition& volume) {
  const auto refuse = [&](std::string_view reason) {
    return Fail(ErrorKind::kInvalid, "Storage volume '{}' cannot be dropped: {}", volume.name, reason);
  };
  if (volume.name == kBuiltinVolume) return refuse("it is built in");
  if (volume.name == snapshot.default_volume) return refuse("it is the default");
  for (const auto& [name, database] : snapshot.databases) {
    if (database.volume == volume.name)
      return refuse(std::format("it is the default of database '{}'", name));
  }
  for (const auto& table : snapshot.AllTables()) {
    if (table->definition().volume == volume.id)
      return refuse(std::format("table '{}' is in it", table->FullName()));
  }
  for (const auto& table : snapshot.DroppedTables()) {
    if (table->definition().volume != volume.id) continue;
    return refuse(std::format(
        "table '{}' can still be recovered from it. Wait a day, or recover that and drop it with FORCE",
        table->FullName()));
  }
  return {};
}

Volumes::Volumes(const Environment& environment, Path directory, const DatabaseOptions& options)
    : environment_(environment),
      directory_(std::move(directory)),
      options_(options),
      store_(environment.disk, directory_ / kStoreFolder),
      cache_(options.cache_bytes) {}

Volumes::~Volumes() = default;

Status Volumes::LoadSecrets() {
  Result<Buffer> sealed = environment_.disk.ReadFile(directory_ / kSecretsFile);
  // A reader may be another user, who has keys of their own in the environment.
  if (!sealed && (sealed.error().kind == ErrorKind::kNotFound || options_.read_only)) return {};
  const Buffer bytes = TRY(std::move(sealed));
  Result<Secrets> secrets = Unseal<Secrets>(bytes.view());
  if (!secrets) return FailAt((directory_ / kSecretsFile).string(), secrets.error());
  const std::scoped_lock lock(mutex_);
  secrets_ = *std::move(secrets);
  return {};
}

BucketSettings Volumes::SettingsOf(const VolumeDefinition& volume) const {
  const std::scoped_lock lock(mutex_);
  const auto kept = secrets_.by_volume.find(volume.id);
  BucketSettings settings;
  for (const auto& [name, value] : volume.properties) {
    if (!IsBucketSetting(name)) continue;
    if (!IsSecretProperty(name) || value != kHiddenSecret) {
      settings[name] = value;
    } else if (kept != secrets_.by_volume.end() && kept->second.contains(name)) {
      settings[name] = kept->second.at(name);
    }
  }
  return settings;
}

Result<VolumeDefinition> Volumes::KeepSecrets(VolumeDefinition volume) {
  const std::scoped_lock lock(mutex_);
  BucketSettings own = SettingsOf(volume);
  std::erase_if(own, [](const auto& setting) { return !IsSecretProperty(setting.first); });
  for (const auto& [name, value] : own) volume.properties[name] = kHiddenSecret;
  Secrets next = secrets_;
  next.by_volume.erase(volume.id);
  if (!own.empty()) next.by_volume[volume.id] = std::move(own);
  if (next.by_volume == secrets_.by_volume) return volume;

  Disk& disk = environment_.disk;
  TRY(disk.Remove(directory_ / kNewSecretsFile));
  const std::unique_ptr<File> file = TRY(disk.Open(directory_ / kNewSecretsFile, OpenMode::kCreatePrivate));
  TRY(file->Append(Seal(next).view()));
  TRY(file->Sync());
  TRY(disk.Rename(directory_ / kNewSecretsFile, directory_ / kSecretsFile));
  secrets_ = std::move(next);
  TRY(disk.SyncDirectory(directory_));
  return volume;
}

Result<std::unique_ptr<Bucket>> Volumes::Connect(const VolumeDefinition& volume) const {
  CHECK(options_.open_bucket != nullptr);
  return options_.open_bucket(volume.location, SettingsOf(volume));
}

Status Volumes::Attach(const VolumeDefinition& volume) {
  const std::scoped_lock lock(mutex_);
  const auto known = buckets_.find(volume.id);
  if (known != buckets_.end() && !known->second->is_dropped)
    return known->second->bucket->Configure(SettingsOf(volume));
  std::unique_ptr<Bucket> bucket = TRY(Connect(volume));
  if (!disk_cache_ && !options_.read_only) {
    disk_cache_ = DiskCache::Open(environment_, directory_ / kCacheFolder, options_.disk_cache_bytes);
  }
  std::unique_ptr<CachedStore> store = CachedStore::Make(environment_, *bucket, disk_cache_.get());
  CachedStore& cached = *store;
  if (known != buckets_.end()) replaced_.push_back(std::move(known->second));
  buckets_[volume.id].reset(new BucketVolume{std::move(bucket), std::move(store), {cached, cache_}});
  return {};
}

void Volumes::MarkDropped(Id id) {
  const std::scoped_lock lock(mutex_);
  bucket(id).is_dropped = true;
}

BucketVolume& Volumes::bucket(Id id) const {
  const std::scoped_lock lock(mutex_);
  return *buckets_.at(id);
}

}  // namespace lechwe
