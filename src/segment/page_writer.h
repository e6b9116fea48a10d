#pragma once

#include <cstdint>
#include <span>

#include "schema/column.h"
#include "segment/footer.h"
#include "segment/strings.h"

namespace lechwe {

// Encodes the pages of one column, and summarises them.
class PageWriter {
 public:
  PageWriter(const Column& column, Access access);

  // Appends a page of these rows of the column, 1 to kMaxPageRows of them.
  Zone Write(std::span<const uint32_t> rows, Buffer& out);

  const ColumnSummary& summary() const { return summary_; }

 private:
  template <class T>
  Zone WritePage(std::span<const uint32_t> rows, Buffer& out);
  template <class T>
  void Summarize(std::span<const T> values, Zone& zone);

  const Column& column_;
  StringEncoder strings_;
  ColumnSummary summary_;
};

}  // namespace lechwe
