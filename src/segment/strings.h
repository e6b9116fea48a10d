#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "schema/column.h"
#include "segment/block.h"
#include "segment/dictionary.h"
#include "segment/fsst.h"
#include "segment/selection.h"

// Blocks of bytes, text or not.

namespace lechwe {

// How a column will be read. For reading by key, no value may cost the expansion of its whole page.
enum class Access : uint8_t { kScans, kByKey };

// Encodes the pages of one column, which share what it learns. Values must lie in a Buffer, for its slack.
class StringEncoder {
 public:
  explicit StringEncoder(Access access) : access_(access) {}

  // Plain, FSST or zstd, whichever pays.
  void Encode(std::span<const std::string_view> values, Buffer& out);
  void Encode(const Dictionary<std::string_view>& dictionary, Buffer& out);

 private:
  // Learns symbols, unless the earlier ones still suit. Returns about what share of the values they leave.
  double Train(std::span<const std::string_view> values);

  Access access_;
  std::optional<FsstEncoder> fsst_;
  double trained_ratio_ = 0;  // Of the page that it was trained on.
};

// Appends the picked values to `out`.
void ReadStrings(Block block, const Picks& picks, Column& out);

}  // namespace lechwe
