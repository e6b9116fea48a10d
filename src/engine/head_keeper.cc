#include "engine/head_keeper.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/hash.h"
#include "base/time_units.h"
#include "engine/journal.h"
#include "engine/sweep.h"
#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

constexpr int64_t kHeadPeriodMicros = 55 * kMicrosPerSecond;
// A condition can fail for a writer that still has the bucket, if an earlier request of its own arrives late.
constexpr int kAttempts = 3;

uint64_t PlaceOf(const Path& directory) {
  std::error_code ignored;
  return Hash(std::string_view(
             (std::filesystem::weakly_canonical(std::filesystem::absolute(directory, ignored), ignored) / "")
                 .native())) |
         1;
}

// A tablet may yet give its next versions the numbers of failed ones, so their names are not dead until it
// has passed them.
std::vector<std::string> SurelyDead(const Snapshot& snapshot, std::set<std::string>& garbage) {
  std::unordered_map<Id, uint64_t> versions;
  for (const auto& tables : {snapshot.AllTables(), snapshot.DroppedTables()}) {
    for (const auto& table : tables) {
      for (const auto& state : table->tablets())
        versions[state->tablet()->id()] = state->version_ref().number;
    }
  }
  std::vector<std::string> dead;
  std::erase_if(garbage, [&](const std::string& name) {
    const std::optional<MetadataId> id = ParseMetadataName(name);
    const auto current = id ? versions.find(id->tablet) : versions.end();
    const bool is_of_live_tablet = id && current != versions.end();
    if (!is_of_live_tablet || id->version < current->second) dead.push_back(name);
    return is_of_live_tablet && id->version == current->second;
  });
  return dead;
}

}  // namespace

HeadKeeper::HeadKeeper(Journal& journal, Id volume, bool forces_takeover)
    : journal_(journal),
      id_(volume),
      bucket_(journal.volumes().bucket(volume)),
      writer_(journal.environment().random.Next() | 1),
      place_(PlaceOf(journal.directory())),
      forces_takeover_(forces_takeover) {}

Status HeadKeeper::Judge(const FoundHead& found) const {
  const std::string location = bucket_.bucket->Locate("");
  if (!found.IsIn(lineage_)) {
    if (!found.head) {
      return Fail(ErrorKind::kCorrupt,
                  "{} is missing: the bucket has been emptied, or is not the one that this database uses",
                  bucket_.bucket->Locate(kHeadName));
    }
    return Fail(ErrorKind::kInvalid,
                "{} has changes that this directory lacks (epoch {}): another directory has taken it over, "
                "or this one is a copy. "
                "It can no longer be written from here. To carry on from the bucket, open a new directory "
                "with --volume",
                location, found.head->epoch);
  }
  const uint64_t place = std::ranges::find(lineage_, found.writer().id, &KnownWriter::id)->place;
  if (forces_takeover_ || place == 0 || place == place_ || !found.head ||
      found.head->stage != Head::Stage::kOpen)
    return {};
  return Fail(ErrorKind::kInvalid,
              "This directory was moved, or is a copy, and the original did not close {}. If that is gone "
              "for good, give "
              "--force-takeover (force_takeover in the libraries); changes that only it has are then lost",
              location);
}

Status HeadKeeper::Read() {
  const FoundHead found = TRY(FoundHead::Read(*bucket_.bucket));
  refusal_ = Judge(found);
  TRY(Status(refusal_));
  // No head of an earlier writer can follow this one.
  lineage_.erase(lineage_.begin(), std::ranges::find(lineage_, found.writer().id, &KnownWriter::id));
  tag_ = found.tag;
  // A later writer that never reached the bucket may have dropped tables.
  was_tidy_ = lineage_.size() == 1 && (!found.head || found.head->stage >= Head::Stage::kTidy);
  if (!found.head) return {};
  if (found.head->writer != writer_) epoch_ = found.head->epoch;
  doomed_.insert_range(found.head->doomed);
  return {};
}

Status HeadKeeper::Inspect(Lineage lineage, Timestamp through) {
  const std::scoped_lock lock(mutex_);
  lineage_ = std::move(lineage);
  may_be_empty_ = lineage_.front().id == 0;
  for (KnownWriter& known : lineage_) known.through = std::min(known.through, through);
  std::ignore = Read();
  return refusal_;
}

Status HeadKeeper::Enrol(bool may_sweep) {
  const std::scoped_lock lock(mutex_);
  lineage_.emplace_back(writer_, kEndOfTime, place_);
  TRY(RecordLineage());
  covered_ = journal_.change_time();
  if (!was_tidy_ && !(tag_ && may_sweep && Sweep())) bucket_.volume.has_leftovers = true;
  if (tag_) std::ignore = Write(Head::Stage::kOpen);
  return refusal_;
}

Status HeadKeeper::RecordLineage() {
  Journal::Turn turn = TRY(journal_.TakeTurn());
  return turn.state().HasVolume(id_) ? turn.Record(record::SetLineage{id_, lineage_}) : Status();
}

Status HeadKeeper::Sweep() {
  const State& state = journal_.fixed_state();
  Id highest = 0;
  std::vector<ObjectInfo> leftovers = TRY(FindLeftovers(journal_.environment(), state, id_));
  for (const ObjectInfo& leftover : leftovers) {
    highest =
        std::max(highest, HighestIdIn(std::string_view(leftover.name).substr(state.root().name().size())));
  }
  // A deposed writer may have used ids that this directory has not come to.
  TRY(TRY(journal_.TakeTurn()).SkipIdsThrough(highest));
  for (ObjectInfo& leftover : leftovers) {
    if (!doomed_.contains(leftover.name)) garbage_.insert(std::move(leftover.name));
  }
  return {};
}

Status HeadKeeper::Write(Head::Stage stage) {
  if (has_ended_) return {};
  TRY(Status(refusal_));
  Status written;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    written = tag_ ? Status() : Read();
    if (written) written = TryWrite(stage);
    if (written || written.error().kind != ErrorKind::kBusy) break;
  }
  if (!refusal_) journal_.Fence(refusal_.error());
  return written;
}

Status HeadKeeper::TryWrite(Head::Stage stage) {
  // Before the cut, so that the cut names none of it.
  garbage_.insert_range(bucket_.volume.garbage.TakeAll());
  const Volume& volume = bucket_.volume;
  Head head{
      .epoch = epoch_ + 1, .writer = writer_, .sequence = ++sequence_, .stage = stage, .doomed = doomed_};

  std::optional<Journal::Turn> turn = TRY(journal_.TakeTurn());
  const State& state = turn->state();
  const std::vector<std::string> dead = SurelyDead(state.snapshot(), garbage_);
  for (const std::string& name : dead) head.doomed.emplace(name, journal_.TrustedMicros());
  if (stage == Head::Stage::kClosed && !volume.has_leftovers && volume.condemned == 0 &&
      volume.garbage.empty() && dead.size() == garbage_.size()) {
    head.stage = Head::Stage::kTidy;
  }
  head.cluster = state.start().cluster;
  head.tables = state.ToCheckpoint(id_);
  head.carried = state.UnflushedWrites(id_);
  if (stage != Head::Stage::kReleased) {
    if (!state.HasVolume(id_)) return {};
    head.volume = state.snapshot().VolumeOf({.volume = id_});
    std::erase_if(head.volume.properties,
                  [](const auto& property) { return IsBucketSetting(property.first); });
  }
  const Buffer bytes = Seal(head);
  const Timestamp change_time = state.change_time();
  const Journal::Ticket ticket = turn->last_ticket();
  turn.reset();
  // The bucket must never be ahead of the directory, which would then be taken for a copy.
  TRY(journal_.Await(ticket));

  const int64_t start_micros = journal_.environment().clock.SteadyMicros();
  tag_ =
      TRY(bucket_.bucket->Replace(kHeadName, bytes.view(), std::exchange(tag_, std::nullopt).value_or("")));
  for (const std::string& name : dead) garbage_.erase(name);
  doomed_ = std::move(head.doomed);
  grace_micros_ = GraceMicros(head.volume);
  written_micros_ = start_micros;
  // From now on an empty location is not this one.
  if (std::exchange(may_be_empty_, false)) {
    lineage_ = {lineage_.back()};
    may_be_empty_ = !RecordLineage();
  }
  covered_ = change_time;
  is_claimed_ = true;
  has_ended_ = stage != Head::Stage::kOpen;
  return {};
}

Status HeadKeeper::Claim() {
  if (is_claimed_) return {};
  const std::scoped_lock lock(mutex_);
  return is_claimed_ ? Status() : Write(Head::Stage::kOpen);
}

Status HeadKeeper::Sync() {
  const Timestamp change_time = journal_.change_time();
  const std::scoped_lock lock(mutex_);
  return is_claimed_ && covered_ >= change_time ? refusal_ : Write(Head::Stage::kOpen);
}

bool HeadKeeper::HasNews() const {
  return !is_claimed_ || covered_ < journal_.change_time() || !bucket_.volume.garbage.empty();
}

bool HeadKeeper::IsDue() const {
  return !is_claimed_ ||
         (HasNews() && journal_.environment().clock.SteadyMicros() - written_micros_ >= kHeadPeriodMicros);
}

Status HeadKeeper::Checkpoint() {
  const std::scoped_lock lock(mutex_);
  // Without a tag, the last attempt failed, and has left its garbage.
  return HasNews() || !tag_ ? Write(Head::Stage::kOpen) : Status();
}

Status HeadKeeper::DeleteDoomed() {
  return is_claimed_ ? Delete(journal_.TrustedMicros() - grace_micros_) : Status();
}

Status HeadKeeper::Delete(int64_t doomed_by_micros) {
  std::vector<std::string> due;
  {
    const std::scoped_lock lock(mutex_);
    TRY(Status(refusal_));
    for (const auto& [name, micros] : doomed_) {
      if (micros <= doomed_by_micros) due.push_back(name);
    }
  }
  std::vector<std::string> objects;
  for (const std::string& name : due) {
    if (!name.ends_with('/')) {
      objects.push_back(name);
      continue;
    }
    for (ObjectInfo& object : TRY(bucket_.bucket->List(name))) {
      // Others may have put files there, such as copies.
      if (IsLayoutName(std::string_view(object.name).substr(name.find('/') + 1)))
        objects.push_back(std::move(object.name));
    }
  }
  if (!objects.empty()) TRY(bucket_.bucket->DeleteMany(objects));
  const std::scoped_lock lock(mutex_);
  for (const std::string& name : due) {
    bucket_.store->Forget(name);
    doomed_.erase(name);
  }
  return {};
}

Status HeadKeeper::Close() {
  const std::scoped_lock lock(mutex_);
  // A writer that never reached the bucket has acknowledged no row there, but may have changed the catalog.
  return is_claimed_ || covered_ < journal_.change_time() ? Write(Head::Stage::kClosed) : Status();
}

Status HeadKeeper::Release() {
  {
    const std::scoped_lock lock(mutex_);
    TRY(Write(Head::Stage::kReleased));
  }
  return Delete(INT64_MAX);
}

}  // namespace lechwe
