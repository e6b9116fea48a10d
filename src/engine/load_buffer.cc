#include "engine/load_buffer.h"

#include <algorithm>

#include "base/uuid.h"
#include "lake/object_names.h"
#include "segment/segment_writer.h"
#include "tablet/tablet.h"

namespace lechwe {
namespace {

// Before encoding. Sorting needs some 25 bytes a row more, so narrow rows are charged for that too.
constexpr uint64_t kSegmentBytes = 128 << 20;
constexpr uint64_t kSortBytesPerRow = 24;
constexpr uint64_t kOverheadBytesPerColumn = 256;

uint64_t ChargeFor(const RowBatch& rows) {
  return MemoryBytes(rows) + (rows.size() * kOverheadBytesPerColumn) +
         (rows.front().size() * kSortBytesPerRow);
}

}  // namespace

LoadBuffer::LoadBuffer(const Environment& environment, const Table& table, Id transaction,
                       uint64_t capacity_bytes)
    : environment_(environment), table_(table), transaction_(transaction), capacity_bytes_(capacity_bytes) {}

Status LoadBuffer::Add(size_t tablet, RowBatch rows) {
  const uint64_t bytes = ChargeFor(rows);
  std::unique_lock lock(mutex_);
  if (held_.contains(tablet) && held_[tablet].bytes + bytes > kSegmentBytes) Flush(tablet, lock);
  written_.given_rows += rows.front().size();
  held_[tablet].batches.push_back(std::move(rows));
  held_[tablet].bytes += bytes;
  held_bytes_ += bytes;
  // A quarter is kept for segments that are being written, so that reading need not stop for them.
  while (held_bytes_ > capacity_bytes_ / 4 * 3) {
    Flush(std::ranges::max_element(held_, {}, [](const auto& entry) { return entry.second.bytes; })->first,
          lock);
  }
  segment_done_.wait(
      lock, [this] { return held_bytes_ + writing_bytes_ <= capacity_bytes_ || writing_bytes_ == 0; });
  return failure_;
}

void LoadBuffer::Flush(size_t tablet, std::unique_lock<std::mutex>& lock) {
  Held held = std::move(held_.extract(tablet).mapped());
  held_bytes_ -= held.bytes;
  writing_bytes_ += held.bytes;
  // The segment takes its place now, whenever it is finished: the order decides which row with a key wins.
  std::vector<SegmentRef>& segments = written_.segments[tablet];
  const size_t position = segments.size();
  std::string name =
      segments.emplace_back(DataName(transaction_, NewUuid(environment_.random), kSegmentSuffix)).name;
  lock.unlock();
  environment_.executor.Submit(
      [this, tablet, position, name = std::move(name), held = std::move(held)]() mutable {
        WriteSegment(tablet, position, name, std::move(held));
      });
  lock.lock();
}

void LoadBuffer::WriteSegment(size_t tablet, size_t position, const std::string& name, Held held) {
  std::unique_lock lock(mutex_);
  if (failure_) {
    lock.unlock();
    const EncodedSegment segment = EncodeSegment(table_.definition().schema, std::move(held.batches));
    const Status created = table_.tablets()[tablet].tablet->folder()->Create(name, segment.bytes.view());
    lock.lock();
    if (failure_) failure_ = created;
    written_.segments[tablet][position] = {name, segment.footer, segment.rows};
    written_.stored_rows += segment.rows;
  }
  writing_bytes_ -= held.bytes;
  segment_done_.notify_all();
}

Result<const LoadBuffer::Written*> LoadBuffer::Finish() {
  std::unique_lock lock(mutex_);
  while (!held_.empty()) Flush(held_.begin()->first, lock);
  segment_done_.wait(lock, [this] { return writing_bytes_ == 0; });
  if (!failure_) return std::unexpected(failure_.error());
  return &written_;
}

void LoadBuffer::Discard() {
  std::unique_lock lock(mutex_);
  failure_ = Fail(ErrorKind::kCancelled, "The load was given up");
  segment_done_.wait(lock, [this] { return writing_bytes_ == 0; });
  for (const auto& [number, segments] : written_.segments) {
    const Tablet& tablet = *table_.tablets()[number].tablet;
    for (const SegmentRef& segment : segments) tablet.folder()->Discard(segment.name);
    tablet.folder()->Discard(TransactionLogName(tablet.id(), transaction_));
  }
}

}  // namespace lechwe
