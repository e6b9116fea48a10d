#include "tablet/flush.h"

#include <numeric>

#include "base/hash.h"
#include "schema/key_encoding.h"
#include "tablet/deletions.h"
#include "tablet/memory_view.h"

namespace lechwe {
namespace {

// Rows are turned into columns one file at a time, which bounds what a flush adds to the rowset's own memory.
constexpr uint64_t kFileBytes = kSegmentBytes / 2;

class Flush {
 public:
  Flush(NextVersion& next, uint32_t entries)
      : next_(next),
        memory_(next.base().memory()),
        order_(entries),
        deaths_(memory_.DeathsWithin(0, entries)) {
    std::ranges::iota(order_, 0);
  }

  Status Run() {
    if (memory_.has_keys()) TRY(SortAndMarkReplaced());
    // What it takes of each entry is read in memory's order, and only then put in the keys'.
    std::vector<uint32_t> row_bytes(order_.size());
    for (uint32_t number = 0; number < row_bytes.size(); ++number) {
      const MemoryRowset::Entry& entry = memory_[number];
      const bool is_forgotten =
          deaths_[number] != 0 && deaths_[number] <= std::max(entry.time, next_.writer().horizon());
      row_bytes[number] = is_forgotten ? 0 : entry.outcome().row.size();
    }
    for (const bool is_live : {true, false}) {
      std::vector<uint32_t> entries;
      uint64_t bytes = 0;
      for (const uint32_t number : order_) {
        if (row_bytes[number] == 0 || (deaths_[number] == 0) != is_live) continue;
        entries.push_back(number);
        bytes += row_bytes[number];
      }
      const size_t per_file = CeilDiv(entries.size(), std::max<size_t>(CeilDiv(bytes, kFileBytes), 1));
      for (std::span rest(entries); !rest.empty();) {
        const std::span some = rest.first(std::min(per_file, rest.size()));
        TRY(is_live ? WriteLive(some) : WriteDead(some));
        rest = rest.subspan(some.size());
      }
    }
    return {};
  }

 private:
  // In key order the files of one flush do not overlap, and look-ups move through each segment once.
  Status SortAndMarkReplaced() {
    Column keys(Layout::kBytes);
    for (const uint32_t number : order_) keys.Append(memory_[number].outcome().key);
    SortByKey(keys, order_);
    const std::vector<LiveSegment>& stored = TRY(next_.base().version())->segments;
    if (stored.empty()) return {};
    const RowFinder& finder = *TRY(next_.base().finder());
    std::vector<std::vector<Death>> deaths(stored.size());
    for (const uint32_t number : order_) {
      const MemoryRowset::Entry& entry = memory_[number];
      if (entry.older != MemoryRowset::kNone) continue;
      const auto key = keys.At<std::string_view>(number);
      if (const auto found = TRY(finder.Find(key, Hash(key))))
        deaths[found->segment].emplace_back(found->row, entry.time);
    }
    std::vector<DeletedRows> deleted;
    for (size_t position = 0; position < stored.size(); ++position) {
      if (!deaths[position].empty()) {
        deleted.push_back(ToDeletedRows(stored[position].file->id(), std::move(deaths[position])));
      }
    }
    next_.Delete(std::move(deleted));
    return {};
  }

  std::vector<RowBatch> Unpack(std::span<const uint32_t> entries) const {
    std::vector<RowBatch> batches;
    batches.push_back(UnpackEntries(*next_.base().layout(), memory_, entries));
    return batches;
  }

  Status WriteLive(std::span<const uint32_t> entries) {
    std::vector<Timestamp> births;
    births.reserve(entries.size());
    for (const uint32_t number : entries) births.push_back(memory_[number].time);
    next_.Append(TRY(next_.writer().WriteSegment(next_.schema(), Unpack(entries), births)));
    return {};
  }

  Status WriteDead(std::span<const uint32_t> entries) {
    std::vector<RowBatch> batches = Unpack(entries);
    Column births(Layout::kInt64);
    Column deaths(Layout::kInt64);
    for (const uint32_t number : entries) {
      births.Append(memory_[number].time);
      deaths.Append(deaths_[number]);
    }
    batches.front().push_back(std::move(births));
    batches.front().push_back(std::move(deaths));
    next_.AddUndo(TRY(next_.writer().WriteUndo(next_.schema(), std::move(batches))));
    return {};
  }

  NextVersion& next_;
  const MemoryRowset& memory_;
  std::vector<uint32_t> order_;
  const std::vector<Timestamp> deaths_;
};

}  // namespace

Status AddFlush(NextVersion& next) {
  const MemoryRowset& memory = next.base().memory();
  const uint32_t entries = memory.size();
  CHECK(entries > 0);
  next.CoverThrough(memory[entries - 1].time);
  return Flush(next, entries).Run();
}

}  // namespace lechwe
