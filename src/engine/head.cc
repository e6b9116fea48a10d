#include "engine/head.h"

#include <algorithm>

#include "base/codec.h"
#include "base/uuid.h"
#include "lake/object_names.h"

namespace lechwe {
namespace {

// Below all the ids that a database gives out.
constexpr Id kFirstVolumeId = 1;

// A writer that may still be running must not take the same ids as its successor, whose statements would
// fail.
constexpr Id kIdsLeftToDeposedWriter = 1'000'000;

void RenameVolume(StoredDatabase& database, const std::string& old_name, const std::string& name) {
  // Other volumes are not known here.
  database.volume = database.volume == old_name ? name : "";
  for (StoredTable& table : database.tables) {
    auto& properties = table.definition.properties;
    if (const auto named = properties.find("storage_volume"); named != properties.end()) named->second = name;
  }
}

Status ProveConditions(Bucket& bucket, const std::string& name) {
  const auto expect_refusal = [&](const Status& outcome, ErrorKind kind, std::string_view header) -> Status {
    if (!outcome) return outcome.error().kind == kind ? Status() : outcome;
    return Fail(ErrorKind::kUnsupported,
                "{} ignores {} on writes, so two writers could overwrite each other there", bucket.Locate(""),
                header);
  };
  TRY(expect_refusal(bucket.Create(name, "second"), ErrorKind::kAlreadyExists, "If-None-Match"));
  const std::string tag = TRY(bucket.ReadTagged(name)).tag;
  TRY(bucket.Replace(name, "third", tag));
  TRY(expect_refusal(bucket.Replace(name, "fourth", tag).transform([](const auto&) {}), ErrorKind::kBusy,
                     "If-Match"));
  TRY(bucket.List(name.substr(0, name.rfind('/') + 1)));
  return {};
}

}  // namespace

Result<FoundHead> FoundHead::Read(Bucket& bucket) {
  Result<Bucket::Tagged> read = bucket.ReadTagged(kHeadName);
  if (!read && read.error().kind == ErrorKind::kNotFound) return FoundHead{};
  auto [bytes, tag] = TRY(std::move(read));
  Result<Head> head = Unseal<Head>(bytes.view());
  if (!head) return FailAt(bucket.Locate(kHeadName), head.error());
  return FoundHead{*std::move(head), std::move(tag), std::move(bytes)};
}

bool FoundHead::IsIn(const Lineage& lineage) const {
  return std::ranges::any_of(lineage, [found = writer()](const KnownWriter& known) {
    return known.id == found.id && known.through >= found.through;
  });
}

std::string NormalLocation(std::string location) {
  while (location.ends_with('/') && !location.ends_with("://")) location.pop_back();
  return location;
}

Result<record::AddVolume> PlanTakeover(const FoundHead& found, VolumeDefinition volume, bool is_forced) {
  record::AddVolume add{.volume = {std::move(volume), {found.writer()}}};
  if (found.head) add.tables = {found.head->tables.time, found.head->tables.id_limit};
  if (!found.has_database()) return add;
  const Head& head = *found.head;
  VolumeDefinition& definition = add.volume.definition;
  if (head.stage == Head::Stage::kOpen && !is_forced) {
    return Fail(ErrorKind::kBusy,
                "The database in {} was not closed: its writer may still be running, and changes made after "
                "{} UTC may be "
                "only in that writer's directory. To take it over without them, and stop that writer, give "
                "--force-takeover (force_takeover in the libraries and in CREATE STORAGE VOLUME)",
                definition.location, FormatValue({TypeKind::kDateTime}, Int128{MicrosOf(head.tables.time)}));
  }
  definition.id = head.volume.id;
  add.tables = head.tables;
  add.carried = head.carried;
  if (head.stage == Head::Stage::kOpen) add.tables.id_limit += kIdsLeftToDeposedWriter;
  for (StoredDatabase& database : add.tables.databases)
    RenameVolume(database, head.volume.name, definition.name);
  for (StoredDrop& drop : add.tables.dropped) RenameVolume(drop.contents, head.volume.name, definition.name);
  return add;
}

Result<record::Start> PlanStart(const FoundHead& found, std::string location, bool is_forced,
                                Random& random) {
  VolumeDefinition volume = found.has_database()
                                ? found.head->volume
                                : VolumeDefinition{kFirstVolumeId, std::string(kBuiltinVolume)};
  volume.location = std::move(location);
  // A bucket must not be able to say where its reader's keys are sent.
  std::erase_if(volume.properties, [](const auto& property) {
    return property.first == "enabled" || IsBucketSetting(property.first);
  });
  return record::Start{.cluster = found.has_database() ? found.head->cluster : NewUuid(random),
                       .is_tidy = true,
                       .first_volume = TRY(PlanTakeover(found, std::move(volume), is_forced))};
}

Status ProveBucket(Bucket& bucket, Random& random) {
  const std::string name = std::format("lechwe.probe/{}", NewUuid(random));
  TRY(bucket.Create(name, "first"));
  const Status proved = ProveConditions(bucket, name);
  const Status deleted = bucket.Delete(name);
  return proved ? deleted : proved;
}

}  // namespace lechwe
