#include "engine/load_buffer.h"

#include <algorithm>

#include "tablet/data_writer.h"
#include "tablet/row_merge.h"

namespace lechwe {
namespace {

// Sorting needs some 25 bytes a row more, so narrow rows are charged for that too.
constexpr uint64_t kSortBytesPerRow = 24;
constexpr uint64_t kOverheadBytesPerColumn = 256;

// A buffer may always have this part of the budget, so that no load waits for another.
constexpr uint64_t kLeastShare = 16;

uint64_t ChargeFor(const RowBatch& rows) {
  return MemoryBytes(rows) + (rows.size() * kOverheadBytesPerColumn) +
         (rows.front().size() * kSortBytesPerRow);
}

}  // namespace

LoadBuffer::LoadBuffer(const Environment& environment, std::shared_ptr<const RowLayout> layout,
                       std::vector<MergeRule> rules, Id transaction, Budget budget)
    : environment_(environment),
      layout_(std::move(layout)),
      rules_(std::move(rules)),
      transaction_(transaction),
      budget_(budget) {}

LoadBuffer::~LoadBuffer() {
  std::unique_lock lock(mutex_);
  failure_ = Fail(ErrorKind::kCancelled, "The load was given up");
  segment_done_.wait(lock, [this] { return writing_bytes_ == 0; });
  budget_.used -= held_bytes_;
}

uint64_t LoadBuffer::Capacity() const {
  const uint64_t others = std::min(budget_.used - held_bytes_ - writing_bytes_, budget_.capacity);
  return std::max(budget_.capacity - others, budget_.capacity / kLeastShare);
}

Status LoadBuffer::Add(const std::shared_ptr<Tablet>& tablet, RowBatch rows) {
  const Id id = tablet->id();
  const uint64_t bytes = ChargeFor(rows);
  std::unique_lock lock(mutex_);
  if (shares_.contains(id) && shares_[id].bytes + bytes > kSegmentBytes) Flush(id, lock);
  written_.given_rows += rows.front().size();
  held_[id].push_back(std::move(rows));
  shares_.try_emplace(id, tablet->folder()).first->second.bytes += bytes;
  held_bytes_ += bytes;
  budget_.used += bytes;
  // A quarter is kept for segments that are being written, so that reading need not stop for them.
  while (held_bytes_ > Capacity() / 4 * 3) {
    Flush(std::ranges::max_element(shares_, {}, [](const auto& entry) { return entry.second.bytes; })->first,
          lock);
  }
  segment_done_.wait(lock,
                     [this] { return held_bytes_ + writing_bytes_ <= Capacity() || writing_bytes_ == 0; });
  return failure_;
}

void LoadBuffer::Flush(Id tablet, std::unique_lock<std::mutex>& lock) {
  Share share = std::move(shares_.extract(tablet).mapped());
  held_bytes_ -= share.bytes;
  writing_bytes_ += share.bytes;
  // The segment takes its place now, whenever it is finished: the order decides which row with a key wins.
  const size_t position = written_.segments[tablet].size();
  written_.segments[tablet].emplace_back();
  auto write = [this, tablet, position, share = std::move(share),
                batches = std::move(held_.extract(tablet).mapped())]() mutable {
    std::unique_lock own_lock(mutex_);
    if (failure_) {
      own_lock.unlock();
      auto segment = WriteSegment(share.folder, std::move(batches));
      own_lock.lock();
      if (segment) {
        written_.stored_rows += (*segment)->ref().rows;
        written_.segments[tablet][position] = *std::move(segment);
      } else if (failure_) {
        failure_ = std::unexpected(segment.error());
      }
    }
    // Once the wait is over, the database may be gone.
    share.folder.reset();
    writing_bytes_ -= share.bytes;
    budget_.used -= share.bytes;
    segment_done_.notify_all();
  };
  lock.unlock();
  environment_.executor.Submit(std::move(write));
  lock.lock();
}

Result<std::shared_ptr<const SegmentFile>> LoadBuffer::WriteSegment(std::shared_ptr<Folder> folder,
                                                                    std::vector<RowBatch> batches) const {
  const Schema& schema = layout_->schema();
  // Where a later row simply replaces an earlier one, the segment's own sort sees to it.
  if (schema.has_unique_key() && !OnlyReplaces(rules_)) {
    RowBatch merged = TRY(MergeByKey(*layout_, rules_, std::exchange(batches, {})));
    batches.push_back(std::move(merged));
  }
  const DataWriter writer(std::move(folder), transaction_, /*horizon=*/0, environment_.random);
  return TRY(writer.WriteSegment(schema, std::move(batches), {})).rows;
}

Result<const LoadBuffer::Written*> LoadBuffer::Finish() {
  std::unique_lock lock(mutex_);
  while (!held_.empty()) Flush(held_.begin()->first, lock);
  segment_done_.wait(lock, [this] { return writing_bytes_ == 0; });
  if (!failure_) return std::unexpected(failure_.error());
  return &written_;
}

}  // namespace lechwe
