#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sql/files/text_table.h"
#include "text/column_builder.h"

namespace lechwe {

// Converts the records of one chunk after another to some columns of a TextTable.
class TextRows {
 public:
  // The first two outlive this. Positions that the table lacks are passed over.
  TextRows(const TextTable& table, const ReadOptions& options, std::span<const size_t> wanted);

  // Both must last until done().
  void Begin(const TextChunk& chunk, const TextFormat& format);
  bool done() const { return !reader_; }

  // Replaces the columns' rows with at most that many, perhaps none, and returns their number.
  Result<size_t> Read(size_t most_rows);
  const Column& column(size_t position) { return builders_.at(position).column(); }

 private:
  // Finds the columns of the names that the reader has added.
  std::optional<BadRow> MatchNames(const RecordBlock& block);
  std::optional<BadRow> Convert(const RecordBlock& block, size_t position, ColumnBuilder& builder);

  const TextTable& table_;
  const ReadOptions& options_;
  Spelling spelling_;
  std::map<size_t, ColumnBuilder> builders_;
  const TextChunk* chunk_ = nullptr;
  const TextFormat* format_ = nullptr;
  std::unique_ptr<RecordReader> reader_;
  size_t matched_names_ = 0;
  std::vector<std::optional<size_t>> sources_;  // For each column of the table, the reader's.
};

}  // namespace lechwe
