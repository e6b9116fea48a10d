#include "tablet/compaction.h"

#include <algorithm>
#include <ranges>

#include "tablet/compaction_policy.h"
#include "tablet/history.h"
#include "tablet/sorted_merge.h"

namespace lechwe {
namespace {

constexpr uint32_t kNowhere = UINT32_MAX;

Status CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) return Fail(ErrorKind::kCancelled, "The database was closed");
  return {};
}

// When each row of a segment was born.
class Births {
 public:
  static Result<Births> Read(const TabletVersion& version, const SegmentFile& file) {
    return Births(TRY(ReadBirths(version, file)), file.ref().commit_time);
  }
  Timestamp operator[](uint32_t row) const { return each_.empty() ? all_ : each_[row]; }

 private:
  Births(std::vector<Timestamp> each, Timestamp all) : each_(std::move(each)), all_(all) {}

  std::vector<Timestamp> each_;
  Timestamp all_;
};

}  // namespace

Compaction::Compaction(std::shared_ptr<const TabletState> base, std::vector<LiveSegment> inputs,
                       DataWriter writer, uint64_t file_bytes)
    : base_(std::move(base)),
      schema_(base_->layout()->schema()),
      inputs_(std::move(inputs)),
      writer_(std::move(writer)),
      file_bytes_(file_bytes) {
  uint32_t rows = 0;
  for (const LiveSegment& input : inputs_)
    input_starts_.push_back(std::exchange(rows, rows + input.file->ref().rows));
  moved_to_.assign(rows, kNowhere);
}

Status Compaction::Run(const std::stop_token& stop) {
  TRY(OpenTogether(inputs_));
  TRY(WriteLiveRows(stop));
  return WriteDeadRows(stop);
}

// Each batch has two more columns: the rows' births and numbers.
RowSource Compaction::StreamLiveRows(size_t input, const std::stop_token& stop) const {
  const LiveSegment& segment = inputs_[input];
  return [this, &segment, stop, first = input_starts_[input], next = StreamRows(schema_, segment),
          births = std::optional<Births>(), row = 0U]() mutable -> Result<std::optional<RowBatch>> {
    TRY(CheckNotStopped(stop));
    std::optional<RowBatch> batch = TRY(next());
    if (!batch) return std::nullopt;
    if (!births) births = TRY(Births::Read(*TRY(base_->version()), *segment.file));
    const size_t count = batch->front().size();
    auto* times = batch->emplace_back(Layout::kInt64).Extend<Timestamp>(count);
    auto* numbers = batch->emplace_back(Layout::kInt32).Extend<uint32_t>(count);
    for (size_t i = 0; i < count; ++i, ++row) {
      while (!segment.IsLive(row)) ++row;
      times[i] = (*births)[row];
      numbers[i] = first + row;
    }
    return batch;
  };
}

Status Compaction::WriteLiveRows(const std::stop_token& stop) {
  std::vector<SortedMerge::Stream> streams;
  uint64_t bytes = 0;
  for (const auto [position, input] : std::views::enumerate(inputs_)) {
    streams.emplace_back("", StreamLiveRows(position, stop));
    bytes += MergeBytes(*input.file) * input.live_rows / input.file->ref().rows;
  }
  const std::vector<ColumnId>& sort_key = schema_.sort_key();
  SortedMerge merge(sort_key.empty() ? std::nullopt : std::optional(KeyEncoder(schema_, sort_key)),
                    std::move(streams));
  // Equal shares, with room for a wrong estimate, so that the last output is no sliver.
  const uint64_t share =
      bytes <= file_bytes_ ? 2 * file_bytes_ : bytes / CeilDiv(bytes, file_bytes_) * 33 / 32;
  while (true) {
    std::vector<RowBatch> slice = TRY(merge.Next(share));
    if (slice.empty()) return {};
    TRY(WriteOutput(std::move(slice)));
  }
}

Status Compaction::WriteOutput(std::vector<RowBatch> slice) {
  std::vector<Timestamp> births;
  std::vector<uint32_t> numbers;
  for (RowBatch& batch : slice) {
    numbers.append_range(batch.back().values<uint32_t>());
    batch.pop_back();
    births.append_range(batch.back().values<Timestamp>());
    batch.pop_back();
  }
  NewSegment& output = outputs_.emplace_back(TRY(writer_.WriteSegment(schema_, std::move(slice), births)));
  CHECK(output.order.size() == numbers.size());
  uint32_t number = output_starts_.back();
  for (const uint32_t given : std::exchange(output.order, {})) moved_to_[numbers[given]] = number++;
  output_starts_.push_back(number);
  return {};
}

Status Compaction::WriteDeadRows(const std::stop_token& stop) {
  const TabletVersion& version = *TRY(base_->version());
  Deaths deaths = TRY(ReadDeaths(version, inputs_, writer_.horizon()));
  std::vector<RowBatch> batches;
  uint64_t bytes = 0;
  for (const LiveSegment& input : inputs_) {
    std::vector<Death> dead = std::move(deaths[input.file->id()]);
    if (dead.empty()) continue;
    const Births births = TRY(Births::Read(version, *input.file));
    // A row that its own load replaced was never seen.
    std::erase_if(dead, [&](const Death& death) { return death.time <= births[death.row]; });
    std::ranges::sort(dead, {}, &Death::row);
    std::vector<uint64_t> bits(WordsFor(input.file->ref().rows));
    for (const Death& death : dead) SetBit(bits.data(), death.row);
    const RowSource next = StreamRows(schema_, input.With(std::move(bits)));
    auto death = dead.begin();
    while (std::optional<RowBatch> batch = TRY(next())) {
      TRY(CheckNotStopped(stop));
      const size_t count = batch->front().size();
      auto* born = batch->emplace_back(Layout::kInt64).Extend<Timestamp>(count);
      auto* died = batch->emplace_back(Layout::kInt64).Extend<Timestamp>(count);
      for (size_t i = 0; i < count; ++i, ++death) {
        born[i] = births[death->row];
        died[i] = death->time;
      }
      bytes += MemoryBytes(batches.emplace_back(std::move(*batch)));
      if (bytes < file_bytes_) continue;
      undos_.push_back(TRY(writer_.WriteUndo(schema_, std::exchange(batches, {}))));
      bytes = 0;
    }
  }
  if (!batches.empty()) undos_.push_back(TRY(writer_.WriteUndo(schema_, std::move(batches))));
  return {};
}

// By the position of the output that now has the row.
Result<Deaths> Compaction::DeathsSinceBase(const TabletVersion& present) const {
  const Timestamp base_time = TRY(base_->version())->metadata.commit_time;
  Deaths moved;
  const auto carry = [&](uint32_t number, Timestamp time) {
    const uint32_t to = moved_to_[number];
    if (to == kNowhere) return;
    const size_t output = std::ranges::upper_bound(output_starts_, to) - output_starts_.begin() - 1;
    moved[output].emplace_back(to - output_starts_[output], time);
  };
  std::vector<LiveSegment> remaining;
  for (const auto [input, first] : std::views::zip(inputs_, input_starts_)) {
    if (const LiveSegment* segment = present.FindSegment(input.file->id())) {
      remaining.push_back(*segment);
      continue;
    }
    // All its rows have died, and the history has passed them.
    const Timestamp time = std::min(present.metadata.history_floor, present.metadata.commit_time);
    for (uint32_t row = 0; row < input.file->ref().rows; ++row) carry(first + row, time);
  }
  Deaths deaths = TRY(ReadDeaths(present, remaining, base_time));
  for (const auto [input, first] : std::views::zip(inputs_, input_starts_)) {
    for (const Death& death : deaths[input.file->id()]) carry(first + death.row, death.time);
  }
  return moved;
}

Status Compaction::ApplyTo(NextVersion& next) && {
  Deaths deaths = TRY(DeathsSinceBase(next.version()));
  std::vector<uint64_t> input_ids;
  for (const LiveSegment& input : inputs_) input_ids.push_back(input.file->id());
  const size_t position = next.RemoveSegments(input_ids);
  std::vector<DeletedRows> deleted;
  for (size_t output = 0; output < outputs_.size(); ++output) {
    const uint64_t id = next.Insert(position + output, outputs_[output]);
    if (deaths.contains(output)) deleted.push_back(ToDeletedRows(id, std::move(deaths[output])));
  }
  next.Delete(std::move(deleted));
  for (auto& file : undos_) next.AddUndo(std::move(file));
  return {};
}

}  // namespace lechwe
