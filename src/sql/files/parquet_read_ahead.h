#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "sql/files/parquet_layout.h"
#include "sql/files/range_fetcher.h"

namespace lechwe {

// DuckDB asks for one range of a Parquet file at a time on each thread, and waits for it. This learns from
// those reads which columns the query uses, and fetches the same columns of the row groups and files that
// follow. It looks further ahead for as long as it guesses right, so a query that skips most groups wastes
// little. Thread-safe.
class ParquetReadAhead {
 public:
  explicit ParquetReadAhead(RangeFetcher& fetcher) : fetcher_(fetcher), files_(fetcher.files().size()) {}

  Status Read(size_t file, uint64_t begin, std::span<char> out);

 private:
  struct Group {
    std::vector<ByteRange> chunks;
    std::vector<bool> asked;  // For each chunk, so that none is fetched ahead twice.
    bool is_foreseen = false;
    bool is_reached = false;
  };

  void WantFooters(size_t first_file);
  std::vector<Group>& GroupsOf(size_t file);
  Result<ParquetLayout> ReadLayout(size_t file);
  // Returns the row group that the range is in, if any.
  std::optional<size_t> Learn(size_t file, ByteRange read);
  void WantGroups(size_t file, size_t first_group);
  // Returns how many bytes of the group the query uses.
  uint64_t WantColumns(size_t file, Group& group, uint64_t most_bytes);

  RangeFetcher& fetcher_;
  std::mutex mutex_;
  std::vector<std::optional<std::vector<Group>>> files_;
  std::set<size_t> used_columns_;
  size_t groups_ahead_ = 0;
};

}  // namespace lechwe
