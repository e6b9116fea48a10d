#include "engine/check.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/parallel.h"
#include "engine/journal.h"
#include "engine/sweep.h"
#include "lake/object_names.h"
#include "segment/key_cursor.h"
#include "tablet/history.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

using Sizes = std::map<std::string, uint64_t, std::less<>>;  // Of the store's objects, by full name.

// Whether the live keys of all the segments, merged, ascend strictly. Holds a page of each.
Result<bool> HasEachKeyOnce(const Schema& schema, std::span<const LiveSegment> segments) {
  struct Source {
    const LiveSegment* segment;
    KeyCursor keys;
  };
  std::vector<Source> sources;
  for (const LiveSegment& segment : segments) {
    if (segment.live_rows == 0) continue;
    sources.emplace_back(&segment, TRY(KeyCursor::Open(*TRY(segment.file->Open()), schema)));
  }
  std::vector<Source*> heap;
  const auto key_of = [](const Source* source) { return source->keys.key(); };
  const auto advance = [&](Source& source) -> Status {
    while (TRY(source.keys.Next())) {
      if (!source.segment->IsLive(source.keys.row())) continue;
      heap.push_back(&source);
      std::ranges::push_heap(heap, std::greater(), key_of);
      break;
    }
    return {};
  };
  for (Source& source : sources) TRY(advance(source));
  std::string previous;
  for (bool is_first = true; !heap.empty(); is_first = false) {
    std::ranges::pop_heap(heap, std::greater(), key_of);
    Source& source = *heap.back();
    heap.pop_back();
    if (!is_first && source.keys.key() <= previous) return false;
    previous = source.keys.key();
    TRY(advance(source));
  }
  return true;
}

// Checks the objects of one tablet, and goes on past every fault that it can.
class TabletCheck {
 public:
  TabletCheck(const Table& table, size_t number, const Sizes& sizes)
      : table_(&table), tablet_(table.tablets().at(number).get()), sizes_(&sizes) {}

  // The tablet is part of a load that is committed and not yet published.
  void ExpectLog(Id transaction, uint32_t checksum) { log_ = {transaction, checksum}; }

  void Run() {
    Note(CheckVersion());
    if (log_) Note(CheckLog(log_->first, log_->second));
  }

  const std::vector<std::string>& objects() const { return objects_; }
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  const Folder& folder() const { return *tablet_->tablet()->folder(); }

  void Note(const Status& status) {
    if (!status) faults_.push_back(std::format("Table '{}': {}", table_->FullName(), status.error().message));
  }

  std::unexpected<Error> Damaged(std::string_view object, std::string_view reason) const {
    return Fail(ErrorKind::kCorrupt, "{}: damaged: {}",
                folder().volume().store.Locate(folder().NameOf(object)), reason);
  }

  Status CheckSegment(const SegmentFile& file) const {
    const SegmentRef& ref = file.ref();
    const SegmentReader& segment = *TRY(file.Open());
    const auto listed = sizes_->find(folder().NameOf(ref.name));
    if (listed != sizes_->end() && listed->second != ref.footer.file_size) {
      return Damaged(ref.name, std::format("it has {} bytes, not {}", listed->second, ref.footer.file_size));
    }
    if (segment.footer().rows != ref.rows) {
      return Damaged(ref.name, std::format("it has {} rows, not {}", segment.footer().rows, ref.rows));
    }
    return segment.VerifyChunks();
  }

  Status CheckVersion() {
    const TabletVersion& version = *TRY(tablet_->version());
    for (const auto& object : version.Objects()) objects_.push_back(folder().NameOf(object->name()));
    for (const LiveSegment& segment : version.segments) Note(CheckSegment(*segment.file));
    for (const auto& file : version.births) Note(CheckSegment(*file));
    for (const auto& file : version.undos) Note(CheckSegment(*file));
    return faults_.empty() ? CheckAgreement(version) : Status();
  }

  // What no checksum can tell: that sound files fit together.
  Status CheckAgreement(const TabletVersion& version) const {
    for (const auto& births : version.births) {
      const LiveSegment* segment = version.FindSegment(births->id());
      if (segment == nullptr || segment->file->ref().rows != births->ref().rows) {
        return Damaged(births->ref().name, "it has the times of no segment");
      }
    }
    for (const LiveSegment& segment : version.segments) {
      if (segment.live && segment.With(*segment.live).live_rows != segment.live_rows) {
        return Damaged(segment.file->ref().name, "one of its rows is deleted twice");
      }
    }
    TRY(ReadDeaths(version, version.segments, 0));
    const Schema& schema = table_->definition().schema;
    if (schema.has_unique_key() && !TRY(HasEachKeyOnce(schema, version.segments))) {
      return Damaged(version.metadata_object->name(), "a key is out of order, or is live twice");
    }
    return {};
  }

  Status CheckLog(Id transaction, uint32_t checksum) {
    const std::string name = TransactionLogName(tablet_->tablet()->id(), transaction);
    objects_.push_back(folder().NameOf(name));
    const auto log = TRY(folder().ReadSealed<TransactionLog>(name, checksum));
    for (const auto* refs : {&log.segments, &log.removed_keys}) {
      for (const SegmentRef& ref : *refs) {
        objects_.push_back(folder().NameOf(ref.name));
        Note(CheckSegment(*SegmentFile::Stored(tablet_->tablet()->folder(), ref)));
      }
    }
    return {};
  }

  const Table* table_;
  const TabletState* tablet_;
  const Sizes* sizes_;
  std::optional<std::pair<Id, uint32_t>> log_;
  std::vector<std::string> objects_;
  std::vector<std::string> faults_;
};

Result<CheckReport> Check(const Environment& environment, const State& state) {
  std::vector<Id> volumes(std::from_range, std::views::keys(state.lineages()));
  if (state.volumes().Has(kLocalVolume)) volumes.push_back(kLocalVolume);
  // Ids are the database's, so no two volumes have a name in common.
  Sizes sizes;
  for (const Id volume : volumes) {
    for (ObjectInfo& object : TRY(state.volumes()[volume].store.List(state.root().name())))
      sizes[std::move(object.name)] = object.size;
  }

  const std::optional<PendingLoad>& load = state.pending();
  std::vector<std::shared_ptr<const Table>> tables = state.snapshot().AllTables();
  if (load && load->commit.new_table) tables.push_back(load->table);
  const size_t live_tables = tables.size();
  tables.append_range(state.snapshot().DroppedTables());
  std::vector<TabletCheck> checks;
  for (const auto& table : tables) {
    const size_t first = checks.size();
    for (size_t number = 0; number < table->tablets().size(); ++number) {
      checks.emplace_back(*table, number, sizes);
    }
    if (!load || load->table != table) continue;
    for (const auto& [number, checksum] : load->commit.tablets) {
      checks.at(first + number).ExpectLog(load->commit.transaction, checksum);
    }
  }
  TRY(RunInParallel(environment.executor, checks.size(), [&](size_t i) -> Status {
    checks[i].Run();
    return {};
  }));

  CheckReport report{.tables = live_tables, .tablets = checks.size()};
  std::set<std::string> referenced;
  for (const TabletCheck& check : checks) {
    report.faults.append_range(check.faults());
    referenced.insert_range(check.objects());
  }
  report.objects = referenced.size();
  for (const std::string& name : referenced) report.bytes += sizes[name];
  for (const Id volume : volumes) {
    for (const auto& [name, size, modified] : TRY(FindLeftovers(environment, state, volume))) {
      // The sweep knows nothing of a pending load.
      const auto next = referenced.lower_bound(name);
      if (next != referenced.end() && next->starts_with(name)) continue;
      report.unreferenced.emplace_back(state.volumes()[volume].store.Locate(name), size);
    }
  }
  return report;
}

}  // namespace

Result<CheckReport> CheckDirectory(const Environment& environment, const Path& directory,
                                   const BucketOpener& open_bucket) {
  const auto journal = TRY(Journal::Open(environment, directory,
                                         {.read_only = true, .cache_bytes = 0, .open_bucket = open_bucket}));
  return Check(environment, journal->fixed_state());
}

Result<CheckReport> CheckBucket(const Environment& environment, const std::string& location,
                                const BucketOpener& open_bucket) {
  const auto journal = TRY(
      Journal::OpenBucket(environment, {.cache_bytes = 0, .open_bucket = open_bucket, .volume = location}));
  return Check(environment, journal->fixed_state());
}

}  // namespace lechwe
