#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/disk.h"
#include "base/environment.h"
#include "sql/statements/result_sink.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// A VARBINARY value as the text that a load reads back: \xHH for each byte that is not printable ASCII, and
// for the backslash.
std::string EscapeBytes(std::string_view bytes);

// Turns a result into RFC 4180 text that `lechwe load` reads back to the same values.
class CsvFormatter {
 public:
  explicit CsvFormatter(syntax::CsvFormat format);

  // Call it first, even if the format has no header.
  void AppendHeader(std::span<const ResultColumn> columns, std::string& out);
  void AppendRow(const RowBatch& rows, size_t row, std::string& out) const;

  // With Quoting::kNever, some text would be read back as something else. These tell which.
  bool CanHold(std::string_view text) const;
  std::optional<size_t> FindUnwritable(const RowBatch& rows, size_t row) const;

 private:
  void AppendValue(const Type& type, const Column& column, size_t row, std::string& out) const;
  void AppendText(std::string_view text, std::string& out) const;
  bool NeedsQuotes(std::string_view text) const;

  syntax::CsvFormat format_;
  std::array<bool, 256> special_{};  // The bytes that a bare field cannot hold.
  bool numbers_are_plain_ = true;    // No number or date can be taken for a separator or for NULL.
  std::vector<Type> types_;
};

class CsvWriter : public ResultSink {
 public:
  // Formats on up to `threads` threads: this one and the executor's. It and `file` must outlive the writer.
  CsvWriter(syntax::CsvFormat format, File& file, Executor& executor, unsigned threads)
      : formatter_(std::move(format)), file_(file), executor_(executor), texts_(threads) {}

  Status Begin(std::span<const ResultColumn> columns) override;
  Status Write(const RowBatch& rows) override;

  uint64_t rows() const { return rows_; }

 private:
  CsvFormatter formatter_;
  File& file_;
  Executor& executor_;
  std::vector<std::string> texts_;  // One for each thread.
  uint64_t rows_ = 0;
};

}  // namespace lechwe
