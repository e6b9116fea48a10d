#include "tablet/tablet_state.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "tablet/history.h"
#include "tablet/memory_view.h"
#include "tablet/segment_rows.h"

namespace lechwe {
namespace {

// The rows that are in one list of segments and not in another list of the same files.
std::vector<LiveSegment> Subtract(std::span<const LiveSegment> from, std::span<const LiveSegment> others) {
  std::vector<LiveSegment> rest;
  for (const auto [segment, other] : std::views::zip(from, others)) {
    if (segment.live_rows == 0 || !other.live || segment.live == other.live) continue;
    std::vector<uint64_t> bits = segment.LiveBits();
    for (auto [word, other_word] : std::views::zip(bits, *other.live)) word &= ~other_word;
    rest.push_back(segment.With(std::move(bits)));
  }
  return rest;
}

}  // namespace

TabletState::TabletState(std::shared_ptr<Tablet> tablet, VersionRef version,
                         std::shared_ptr<const RowLayout> layout)
    : tablet_(std::move(tablet)),
      version_ref_(version),
      version_(std::make_shared<LazyVersion>()),
      layout_(std::move(layout)),
      memory_(std::make_shared<MemoryRowset>(layout_->schema().has_unique_key())) {}

TabletState::TabletState(std::shared_ptr<Tablet> tablet, VersionRef version_ref,
                         std::shared_ptr<const LazyVersion> version, std::shared_ptr<const RowLayout> layout,
                         std::shared_ptr<MemoryRowset> memory)
    : tablet_(std::move(tablet)),
      version_ref_(version_ref),
      version_(std::move(version)),
      layout_(std::move(layout)),
      memory_(std::move(memory)) {}

std::shared_ptr<const TabletState> TabletState::WithVersion(
    VersionRef version, std::shared_ptr<const TabletVersion> contents) const {
  auto lazy = std::make_shared<LazyVersion>();
  if (contents) std::ignore = lazy->Get([&] { return Result<decltype(contents)>(std::move(contents)); });
  auto memory = memory_->CountThrough(version.commit_time) == 0
                    ? memory_
                    : memory_->Between(version.commit_time, kEndOfTime);
  return std::shared_ptr<TabletState>(
      new TabletState(tablet_, version, std::move(lazy), layout_, std::move(memory)));
}

std::shared_ptr<const TabletState> TabletState::WithoutWrites(std::shared_ptr<const RowLayout> layout) const {
  return std::shared_ptr<TabletState>(new TabletState(tablet_, version_ref_, version_, std::move(layout),
                                                      std::make_shared<MemoryRowset>(memory_->has_keys())));
}

Result<const TabletVersion*> TabletState::version() const {
  return TRY(version_->Get([this]() -> Result<std::shared_ptr<const TabletVersion>> {
           return std::make_shared<const TabletVersion>(TRY(tablet_->Read(version_ref_)));
         }))
      ->get();
}

Result<const RowFinder*> TabletState::finder() const {
  return finder_.Get(
      [this]() -> Result<RowFinder> { return RowFinder::Open(TRY(version())->segments, layout_); });
}

Result<SharedSegments> TabletState::Read(Timestamp time) const {
  const TabletVersion& stored = *TRY(version());
  if (time < stored.metadata.commit_time) return ReadPast(stored, time);
  if (const uint32_t entries = memory_->CountThrough(time); entries > 0)
    return ReadWithMemory(stored, entries);
  return SharedSegments(version_, &stored.segments);
}

Result<SharedSegments> TabletState::ReadPast(const TabletVersion& version, Timestamp time) const {
  std::unique_lock lock(views_mutex_);
  if (past_ && past_time_ == time) return past_;
  lock.unlock();
  auto rows = std::make_shared<const std::vector<LiveSegment>>(TRY(RowsAt(version, time)));
  lock.lock();
  past_time_ = time;
  return past_ = std::move(rows);
}

Result<SharedSegments> TabletState::ReadWithMemory(const TabletVersion& version, uint32_t entries) const {
  const std::scoped_lock lock(views_mutex_);
  std::shared_ptr<const MemoryView>& kept =
      newest_view_ && newest_view_->entries() > entries ? older_view_ : newest_view_;
  if (!kept || kept->entries() != entries) {
    MemoryView view = kept && kept->entries() < entries ? *kept : MemoryView(version.segments);
    TRY(view.Extend(*layout_, *memory_, memory_->has_keys() ? TRY(finder()) : nullptr, entries));
    // Queries that began a moment apart arrive out of order, and the earlier can build on the view before.
    if (&kept == &newest_view_ && kept) older_view_ = kept;
    kept = std::make_shared<const MemoryView>(std::move(view));
  }
  return SharedSegments(kept, &kept->segments());
}

Result<bool> TabletState::Get(std::string_view key, Timestamp time, Buffer* row) const {
  const uint64_t hash = Hash(key);
  if (const MemoryRowset::Entry* entry = memory_->Find(key, hash, time)) {
    const std::string_view found = entry->outcome().row;
    if (row != nullptr) row->Append(found);
    return !found.empty();
  }
  const RowFinder& stored = *TRY(finder());
  const std::optional<RowFinder::Location> location = TRY(stored.Find(key, hash));
  if (location && row != nullptr) TRY(stored.ReadRow(*location, *row));
  return location.has_value();
}

Result<bool> TabletState::Search(std::span<const Value> key, Timestamp time, Buffer& row) const {
  const Schema& schema = layout_->schema();
  std::vector<Predicate> predicates;
  for (const auto [column, value] : std::views::zip(schema.key, key)) {
    predicates.push_back(IsNull(value) ? Predicate::IsNull(column)
                                       : Predicate::Range(column, {value}, {value}));
  }
  const SharedSegments segments = TRY(Read(time));
  for (const LiveSegment& segment : *segments) {
    if (segment.live_rows == 0) continue;
    const RowBatch found = TRY(ReadRows(schema, segment, predicates));
    if (found.front().size() == 0) continue;
    row.Append(layout_->Pack(found).bytes());
    return true;
  }
  return false;
}

bool TabletState::MayHaveChanged(std::string_view key, Timestamp since) const {
  const MemoryRowset::Entry* entry = memory_->Find(key, Hash(key), kEndOfTime);
  return (entry != nullptr ? entry->time : version_ref_.commit_time) > since;
}

// The same files for any time: the version's segments, and its UNDO files of dead rows.
Result<std::vector<LiveSegment>> TabletState::ReadStored(Timestamp time) const {
  const TabletVersion& stored = *TRY(version());
  std::vector<LiveSegment> rows = TRY(RowsAt(stored, time));
  if (const uint32_t entries = memory_->CountThrough(time); entries > 0) {
    std::ranges::copy_n(TRY(ReadWithMemory(stored, entries))->begin(), std::ssize(stored.segments),
                        rows.begin());
  }
  return rows;
}

Result<TabletState::Changes> TabletState::ChangesBetween(Timestamp earlier, Timestamp later) const {
  const auto only_in = [this](Timestamp time, Timestamp other_time, std::span<const LiveSegment> stored,
                              std::span<const LiveSegment> other_stored) -> Result<SharedSegments> {
    std::vector<LiveSegment> rows = Subtract(stored, other_stored);
    std::vector<uint32_t> entries;
    std::ranges::set_difference(SurvivingEntries(*memory_, 0, memory_->CountThrough(time)),
                                SurvivingEntries(*memory_, 0, memory_->CountThrough(other_time)),
                                std::back_inserter(entries));
    if (!entries.empty()) rows.push_back(TRY(EncodeEntries(*layout_, *memory_, entries)));
    return std::make_shared<const std::vector<LiveSegment>>(std::move(rows));
  };
  const std::vector<LiveSegment> before = TRY(ReadStored(earlier));
  const std::vector<LiveSegment> after = TRY(ReadStored(later));
  return Changes{TRY(only_in(earlier, later, before, after)), TRY(only_in(later, earlier, after, before))};
}

}  // namespace lechwe
