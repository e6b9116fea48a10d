#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "schema/key_encoding.h"
#include "segment/key_digests.h"
#include "segment/row_plan.h"

namespace lechwe {

// The columns of a segment that hold its keys in key order.
struct KeyColumns {
  static Result<KeyColumns> Find(const SegmentReader& segment, const Schema& schema);

  std::vector<const StoredColumn*> stored;
  KeyEncoder encoder;
  RowLayout layout;  // Of just these.
  // Each one's size in a key, if all are integers that are never NULL and a key takes at most 16 bytes. Such
  // keys are compared as numbers.
  std::vector<uint8_t> integer_widths;
};

// Searches one page of keys where they lie, encoded. It keeps a digest of every so-manyth key, and reads a
// few of those between two of them. Immutable.
class KeyPage {
 public:
  // `columns` outlives the page. `last` is not below any key that will be sought.
  static Result<KeyPage> Make(PieceReader& reader, const KeyColumns& columns, size_t page,
                              std::string_view last);

  void Prefetch() const;

  // The key's position in the page. Requires a key that is not below the page's first.
  Result<std::optional<uint32_t>> Find(PieceReader& reader, std::string_view key) const;

 private:
  class IntegerKeys;
  class AnyKeys;

  KeyPage(const KeyColumns& columns, RowPlan plan, KeyDigests samples, uint32_t rows);

  Result<std::optional<uint32_t>> SearchDeltas(PieceReader& reader, std::string_view key) const;
  template <class Keys>
  Result<std::optional<uint32_t>> Search(PieceReader& reader, std::string_view key) const;

  const KeyColumns* columns_;
  RowPlan plan_;
  KeyDigests samples_;
  uint32_t rows_;
  // Where the key is one integer, stored as small differences: a copy of their term, and its chunk.
  uint32_t deltas_chunk_ = 0;
  std::optional<Term> deltas_;
};

}  // namespace lechwe
