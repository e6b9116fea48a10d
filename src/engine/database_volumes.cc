// The part of Database that deals with storage volumes.

#include <algorithm>
#include <ranges>

#include "engine/database.h"
#include "engine/head.h"
#include "engine/journal.h"
#include "engine/measure_usage.h"

namespace lechwe {
namespace {

Status CheckIsNew(const Snapshot& snapshot, const VolumeDefinition& volume) {
  if (snapshot.volumes.contains(volume.name)) {
    return Fail(ErrorKind::kAlreadyExists, "Storage volume '{}' already exists", volume.name);
  }
  for (const auto& other : std::views::values(snapshot.volumes)) {
    if (other->location != volume.location && (volume.id == kLocalVolume || other->id != volume.id)) continue;
    return Fail(ErrorKind::kInvalid, "{} is already storage volume '{}'", volume.location, other->name);
  }
  return {};
}

Status CheckNamesAreFree(const Snapshot& snapshot, const record::AddVolume& add) {
  for (const StoredDatabase& database : add.tables.databases) {
    const auto entry = snapshot.databases.find(database.name);
    for (const StoredTable& table : database.tables) {
      const std::string& name = table.definition.name;
      if (entry == snapshot.databases.end() ||
          !(entry->second.tables.contains(name) || entry->second.views.contains(name)))
        continue;
      return Fail(ErrorKind::kInvalid,
                  "{} holds the table '{}.{}', whose name is taken here: rename what has it",
                  add.volume.definition.location, database.name, name);
    }
  }
  return {};
}

}  // namespace

Status Database::CreateVolume(VolumeDefinition volume, bool forces_takeover) {
  const std::scoped_lock changing(journal_->volumes_mutex());
  volume.id = kLocalVolume;
  volume.location = NormalLocation(volume.location);
  TRY(CheckVolume(volume));
  const std::unique_ptr<Bucket> bucket = TRY(journal_->volumes().Connect(volume));
  TRY(CheckIsNew(TRY(journal_->TakeTurn()).snapshot(), volume));
  TRY(ProveBucket(*bucket, journal_->environment().random));
  const FoundHead found = TRY(FoundHead::Read(*bucket));
  if (found.has_database() && found.head->cluster != journal_->cluster()) {
    return Fail(ErrorKind::kInvalid,
                "{} holds another database. Choose another prefix, or open a new directory with --volume to "
                "take that one over",
                volume.location);
  }
  record::AddVolume add = TRY(PlanTakeover(found, std::move(volume), forces_takeover));
  VolumeDefinition& definition = add.volume.definition;
  const Lineage lineage = add.volume.lineage;

  std::optional<Journal::Turn> turn = TRY(journal_->TakeTurn());
  TRY(CheckIsNew(turn->snapshot(), definition));
  TRY(CheckNamesAreFree(turn->snapshot(), add));
  if (add.tables.id_limit > 0) TRY(turn->SkipIdsThrough(add.tables.id_limit - 1));
  if (definition.id == kLocalVolume) definition.id = TRY(turn->NewIds(1));
  const Id id = definition.id;
  const std::string name = definition.name;
  definition = TRY(journal_->volumes().KeepSecrets(definition));
  turn->SkipTimeThrough(add.tables.time);
  TRY(turn->Record(std::move(add)));
  turn.reset();
  if (const Status inspected = journal_->heads().Inspect(id, lineage, kEndOfTime, /*forces_takeover=*/true);
      !inspected) {
    // Another database has claimed it meanwhile.
    turn = TRY(journal_->TakeTurn());
    if (CheckIsUnused(turn->snapshot(), *TRY(turn->snapshot().FindVolume(name))))
      TRY(turn->Record(record::DropVolume{name}));
    return inspected;
  }
  return journal_->heads().Enrol(id, /*may_sweep=*/false);
}

Status Database::AlterVolume(std::string_view name, const std::map<std::string, std::string>& properties,
                             const std::optional<std::string>& comment) {
  const std::scoped_lock changing(journal_->volumes_mutex());
  VolumeDefinition volume = *TRY(TRY(journal_->TakeTurn()).snapshot().FindVolume(name));
  if (volume.id == kLocalVolume) {
    return Fail(ErrorKind::kInvalid, "Storage volume '{}' is the database's directory, and cannot be altered",
                name);
  }
  if (comment) volume.comment = *comment;
  for (const auto& [key, value] : properties) {
    volume.properties[key] = value;
    if (value.empty()) volume.properties.erase(key);
  }
  TRY(CheckVolume(volume));
  const bool moves = properties.contains("aws.s3.endpoint") || properties.contains("aws.s3.sts.endpoint");
  for (const auto& [key, value] : volume.properties) {
    if (!moves || !IsSecretProperty(key) || value != kHiddenSecret) continue;
    return Fail(ErrorKind::kInvalid, "A kept key goes to no new endpoint: give '{}' again", key);
  }
  if (!IsEnabled(volume) && Pin()->default_volume == name) {
    return Fail(ErrorKind::kInvalid, "Storage volume '{}' is the default, and cannot be disabled", name);
  }
  if (std::ranges::any_of(std::views::keys(properties), IsBucketSetting)) {
    const std::unique_ptr<Bucket> bucket = TRY(journal_->volumes().Connect(volume));
    TRY(ProveBucket(*bucket, journal_->environment().random));
    const FoundHead found = TRY(FoundHead::Read(*bucket));
    if (!found.IsIn(TRY(journal_->TakeTurn()).state().lineages().at(volume.id))) {
      return Fail(ErrorKind::kInvalid,
                  "With these settings, {} does not hold what this directory last wrote there",
                  volume.location);
    }
  }
  Journal::Turn turn = TRY(journal_->TakeTurn());
  return turn.Record(record::AlterVolume{TRY(journal_->volumes().KeepSecrets(std::move(volume)))});
}

Status Database::DropVolume(std::string_view name) {
  const std::scoped_lock changing(journal_->volumes_mutex());
  std::optional<Journal::Turn> turn = TRY(journal_->TakeTurn());
  const VolumeDefinition volume = *TRY(turn->snapshot().FindVolume(name));
  TRY(CheckIsUnused(turn->snapshot(), volume));
  TRY(turn->Record(record::DropVolume{volume.name}));
  turn.reset();
  const Status released = journal_->heads().Release(volume.id);
  TRY(journal_->volumes().KeepSecrets({.id = volume.id}));
  if (!released)
    return FailAt(std::format("Storage volume '{}' was dropped, but its objects are left", name),
                  released.error());
  return {};
}

Status Database::SetDefaultVolume(std::string_view name) {
  const std::scoped_lock changing(journal_->volumes_mutex());
  Journal::Turn turn = TRY(journal_->TakeTurn());
  if (!IsEnabled(*TRY(turn.snapshot().FindVolume(name)))) {
    return Fail(ErrorKind::kInvalid, "Storage volume '{}' is disabled", name);
  }
  return turn.Record(record::SetDefaultVolume{std::string(name)});
}

Status Database::SyncBuckets() { return journal_->heads().SyncAll(); }

Result<std::vector<TableUsage>> Database::Usage() {
  return MeasureUsage(journal_->environment(), *Pin(), journal_->volumes(), journal_->cluster());
}

std::vector<VolumeRequests> Database::Requests() const {
  std::vector<VolumeRequests> requests;
  const std::shared_ptr<const Snapshot> snapshot = Pin();
  for (const auto& [name, volume] : snapshot->volumes) {
    if (volume->id != kLocalVolume)
      requests.emplace_back(name, journal_->volumes().bucket(volume->id).bucket->counts());
  }
  return requests;
}

}  // namespace lechwe
