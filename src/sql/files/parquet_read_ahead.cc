#include "sql/files/parquet_read_ahead.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lechwe {
namespace {

constexpr uint64_t kTrailerBytes = 8;  // The footer's length, and "PAR1".
constexpr uint64_t kUsualFooterBytes = uint64_t{256} << 10;
constexpr uint64_t kSmallFileBytes = uint64_t{1} << 20;  // It comes whole.
// Fewer bytes than these cost less than a request of their own.
constexpr uint64_t kMergedGapBytes = uint64_t{128} << 10;
constexpr size_t kLeastGroupsAhead = 2;
constexpr size_t kMostGroupsAhead = 32;

}  // namespace

Status ParquetReadAhead::Read(size_t file, uint64_t begin, std::span<char> out) {
  const uint64_t end = begin + out.size();
  if (end + kTrailerBytes >= fetcher_.files()[file].size) {
    WantFooters(file);
  } else {
    fetcher_.Want(file, begin, std::min(end, begin + RangeFetcher::kPieceBytes));
    const std::scoped_lock lock(mutex_);
    if (const std::optional<size_t> group = Learn(file, {begin, end})) {
      WantGroups(file, *group);
    } else {
      fetcher_.Want(file, begin, begin + kUsualFooterBytes);  // Bloom filters lie side by side.
    }
  }
  return fetcher_.Read(file, begin, out);
}

void ParquetReadAhead::WantFooters(size_t first_file) {
  for (size_t file = first_file; file < std::min(files_.size(), first_file + RangeFetcher::kMostAheadFiles);
       ++file) {
    const uint64_t size = fetcher_.files()[file].size;
    fetcher_.Want(file, size <= kSmallFileBytes ? 0 : size - kUsualFooterBytes, size);
  }
}

Result<ParquetLayout> ParquetReadAhead::ReadLayout(size_t file) {
  const uint64_t size = fetcher_.files()[file].size;
  if (size <= kTrailerBytes || !fetcher_.files()[file].bucket) return ParquetLayout();
  WantFooters(file);
  std::array<char, kTrailerBytes> trailer{};
  TRY(fetcher_.Read(file, size - kTrailerBytes, trailer));
  const auto length = LoadUnaligned<uint32_t>(trailer.data());
  if (length > std::min(size - kTrailerBytes, RangeFetcher::kMostAheadBytes)) return ParquetLayout();
  std::string footer(length, '\0');
  TRY(fetcher_.Read(file, size - kTrailerBytes - length, footer));
  return SkimParquetFooter(footer);
}

std::vector<ParquetReadAhead::Group>& ParquetReadAhead::GroupsOf(size_t file) {
  if (!files_[file]) {
    std::vector<Group>& groups = files_[file].emplace();
    // A fault is reported when DuckDB's own read meets it.
    for (const std::vector<ByteRange>& chunks : ReadLayout(file).value_or(ParquetLayout())) {
      groups.push_back({chunks, std::vector<bool>(chunks.size())});
    }
  }
  return *files_[file];
}

std::optional<size_t> ParquetReadAhead::Learn(size_t file, ByteRange read) {
  std::vector<Group>& groups = GroupsOf(file);
  // Writers put groups in order. Where one has not, this only guesses badly.
  const auto after = std::ranges::partition_point(groups, [&](const Group& group) {
    return group.chunks.empty() || group.chunks.front().begin <= read.begin;
  });
  if (after == groups.begin()) return std::nullopt;
  Group& group = *std::prev(after);
  bool overlaps = false;
  for (size_t column = 0; column < group.chunks.size(); ++column) {
    if (group.chunks[column].end <= read.begin || group.chunks[column].begin >= read.end) continue;
    overlaps = true;
    used_columns_.insert(column);
  }
  if (!overlaps) return std::nullopt;
  if (!std::exchange(group.is_reached, true)) {
    groups_ahead_ = group.is_foreseen ? std::min(groups_ahead_ * 2, kMostGroupsAhead) : kLeastGroupsAhead;
  }
  return after - groups.begin() - 1;
}

void ParquetReadAhead::WantGroups(size_t file, size_t first_group) {
  uint64_t bytes = 0;
  size_t count = 0;
  const auto has_room = [&] { return count <= groups_ahead_ && bytes < RangeFetcher::kMostAheadBytes; };
  for (; file < files_.size() && has_room(); ++file, first_group = 0) {
    std::vector<Group>& groups = GroupsOf(file);
    if (groups.empty()) ++count;
    for (size_t index = first_group; index < groups.size() && has_room(); ++index, ++count) {
      bytes += WantColumns(file, groups[index], RangeFetcher::kMostAheadBytes - bytes);
    }
  }
}

uint64_t ParquetReadAhead::WantColumns(size_t file, Group& group, uint64_t most_bytes) {
  group.is_foreseen = true;
  uint64_t bytes = 0;
  ByteRange merged;
  for (const size_t column : used_columns_) {
    if (column >= group.chunks.size()) break;
    const ByteRange chunk = group.chunks[column];
    bytes += chunk.end - chunk.begin;
    if (bytes > most_bytes) break;
    if (group.asked[column]) continue;
    group.asked[column] = true;
    if (merged.end == 0 || chunk.begin < merged.end || chunk.begin - merged.end > kMergedGapBytes) {
      fetcher_.Want(file, merged.begin, merged.end);
      merged.begin = chunk.begin;
    }
    merged.end = chunk.end;
  }
  fetcher_.Want(file, merged.begin, merged.end);
  return bytes;
}

}  // namespace lechwe
