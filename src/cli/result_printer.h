#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/session.h"

namespace lechwe {

// docs/cli.md describes each.
enum class ResultFormat : uint8_t { kTable, kVertical, kTsv, kCsv, kJson };

// Prints the rows of one statement as they arrive, in bounded memory. Each format is a subclass.
class ResultPrinter : public ResultSink {
 public:
  // Is given whole characters.
  using Destination = std::function<Status(std::string_view)>;

  explicit ResultPrinter(Destination destination) : destination_(std::move(destination)) {}

  Status Begin(std::span<const ResultColumn> columns) final;
  Status Write(const RowBatch& rows) final;
  // Prints what is held back. Call it only if the statement succeeded, so that a part never looks whole.
  Status Finish();

  // Nothing if the statement is not of a kind that returns rows.
  std::optional<uint64_t> rows() const { return begun_ ? std::optional(rows_) : std::nullopt; }

 protected:
  virtual void AppendHeader(std::string& /*out*/) {}
  // `number` counts the rows of the whole result, from 1.
  virtual void AppendRow(const RowBatch& batch, size_t row, uint64_t number, std::string& out) = 0;
  virtual void AppendFooter(std::string& /*out*/) {}

  const std::vector<ResultColumn>& columns() const { return columns_; }

 private:
  Status Flush();

  Destination destination_;
  std::vector<ResultColumn> columns_;
  bool begun_ = false;
  uint64_t rows_ = 0;
  std::string unwritten_;
};

std::unique_ptr<ResultPrinter> MakeResultPrinter(ResultFormat format, ResultPrinter::Destination destination);

}  // namespace lechwe
