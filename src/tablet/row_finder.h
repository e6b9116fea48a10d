#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "segment/key_digests.h"
#include "tablet/segment_file.h"

namespace lechwe {

// Finds the live row of a unique key among segments: by their key ranges, then their Bloom filters, then
// their key indexes. Immutable and thread-safe.
class RowFinder {
 public:
  struct Location {
    uint32_t segment;  // Its position among those given.
    uint32_t row;
  };

  // Reads the footers of the segments that have live rows.
  static Result<RowFinder> Open(std::span<const LiveSegment> segments,
                                const std::shared_ptr<const RowLayout>& layout);

  // `key` is encoded, and `hash` is Hash(key).
  Result<std::optional<Location>> Find(std::string_view key, uint64_t hash) const;
  // Appends the packed row.
  Status ReadRow(Location location, Buffer& out) const;

 private:
  class Fetcher;
  struct Source {
    LiveSegment segment;
    std::shared_ptr<const PointReader> reader;  // Null if it has no live rows.
    std::string_view last_key;
  };

  std::vector<Source> sources_;
  // The segments' first keys cut all keys into stretches. Each has the segments that reach into it.
  std::vector<std::string_view> starts_;
  KeyDigests start_digests_;
  std::string_view last_key_;
  std::vector<std::vector<uint32_t>> candidates_;
};

}  // namespace lechwe
