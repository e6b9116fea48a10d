#include "tablet/deletions.h"

#include <algorithm>
#include <bit>

#include "base/codec.h"

namespace lechwe {
namespace {

// Takes rows in ascending order.
class RunWriter {
 public:
  explicit RunWriter(std::vector<uint32_t>& runs) : runs_(runs) {}

  void Add(uint32_t row) {
    if (runs_.empty() || row != next_row_) {
      runs_.push_back(row - next_row_);
      runs_.push_back(0);
    }
    ++runs_.back();
    next_row_ = row + 1;
  }

 private:
  std::vector<uint32_t>& runs_;
  uint32_t next_row_ = 0;  // The one after the latest run.
};

template <class Visit>
void ForEachRow(const DeletedRows& deleted, Visit visit) {
  uint32_t row = 0;
  for (size_t pair = 0; pair + 1 < deleted.runs.size(); pair += 2) {
    row += deleted.runs[pair];
    for (const uint32_t end = row + deleted.runs[pair + 1]; row < end; ++row) visit(row);
  }
}

}  // namespace

DeletedRows ToDeletedRows(uint64_t segment, std::span<const uint64_t> bits) {
  DeletedRows deleted{segment};
  RunWriter runs(deleted.runs);
  for (size_t word = 0; word < bits.size(); ++word) {
    for (uint64_t rest = bits[word]; rest != 0; rest &= rest - 1)
      runs.Add((64 * word) + std::countr_zero(rest));
  }
  return deleted;
}

DeletedRows ToDeletedRows(uint64_t segment, std::vector<Death> deaths) {
  if (!std::ranges::is_sorted(deaths, {}, &Death::row)) std::ranges::sort(deaths, {}, &Death::row);
  const auto [first, last] = std::ranges::minmax(deaths, {}, &Death::time);
  DeletedRows deleted{segment, last.time};
  RunWriter runs(deleted.runs);
  std::vector<uint64_t> ages;
  for (const Death& death : deaths) {
    runs.Add(death.row);
    ages.push_back(deleted.time - death.time);
  }
  if (first.time != last.time) deleted.ages = Encode(ages).view();
  return deleted;
}

Result<std::vector<Death>> ToDeaths(const DeletedRows& deleted) {
  std::vector<uint64_t> ages;
  if (!deleted.ages.empty()) ages = TRY(Decode<std::vector<uint64_t>>(deleted.ages));
  ages.resize(CountRows(deleted));
  std::vector<Death> deaths;
  deaths.reserve(ages.size());
  ForEachRow(deleted, [&](uint32_t row) { deaths.emplace_back(row, deleted.time - ages[deaths.size()]); });
  return deaths;
}

uint64_t CountRows(const DeletedRows& deleted) {
  uint64_t rows = 0;
  for (size_t i = 1; i < deleted.runs.size(); i += 2) rows += deleted.runs[i];
  return rows;
}

uint64_t* DeletionMarker::BitsOf(size_t position) {
  if (copies_.size() <= position) copies_.resize(position + 1);
  if (copies_[position] == nullptr) {
    auto bits = std::make_shared<std::vector<uint64_t>>(segments_[position].LiveBits());
    copies_[position] = bits->data();
    segments_[position].live = std::move(bits);
  }
  return copies_[position];
}

void DeletionMarker::Apply(const DeletedRows& deleted) {
  for (size_t position = positions_.size(); position < segments_.size(); ++position) {
    positions_.emplace(segments_[position].file->id(), position);
  }
  const auto found = positions_.find(deleted.segment);
  if (found == positions_.end()) return;
  LiveSegment& segment = segments_[found->second];
  uint64_t* bits = BitsOf(found->second);
  ForEachRow(deleted, [bits](uint32_t row) { ClearBit(bits, row); });
  segment.live_rows -= CountRows(deleted);
  segment.last_death = std::max(segment.last_death, deleted.time);
}

}  // namespace lechwe
