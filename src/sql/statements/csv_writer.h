#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/disk.h"
#include "sql/statements/result_sink.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// Writes a result as RFC 4180 text that `lechwe load` reads back to the same values.
class CsvWriter : public ResultSink {
 public:
  // `file` must outlive the writer.
  CsvWriter(syntax::CsvFormat format, File& file);

  Status Begin(std::span<const ResultColumn> columns) override;
  Status Write(const RowBatch& rows) override;

  uint64_t rows() const { return rows_; }

 private:
  void AddValue(const Type& type, const Column& column, size_t row);
  void AddText(std::string_view text);
  bool NeedsQuotes(std::string_view text) const;
  Status Flush();

  syntax::CsvFormat format_;
  File& file_;
  std::array<bool, 256> special_{};  // The bytes that a bare field cannot hold.
  bool numbers_are_plain_ = true;    // No integer can be taken for a separator or for NULL.
  std::vector<Type> types_;
  Buffer text_;
  uint64_t rows_ = 0;
};

}  // namespace lechwe
