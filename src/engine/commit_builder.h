#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/journal.h"

namespace lechwe {

// Works out what some changes make of a table's rows, as one record for the log. So recovery reads no row.
// Whoever uses it holds the table's `writing` lock, from before pinning the table until Enqueue.
class CommitBuilder {
 public:
  struct Row {
    uint32_t tablet;         // Its number.
    std::string_view key;    // Encoded; ignored without a unique key. It outlives the builder.
    std::string_view bytes;  // Packed.
  };

  explicit CommitBuilder(const Table& table) : table_(table) {}

  // Of the outcomes so far. They are whole rows, so a small change can have a large one.
  uint64_t bytes() const { return bytes_; }

  // Replaces any row with its key, and reads nothing.
  void Put(const Row& row);
  // These say whether the key had a row. The first changes nothing if it did, and the others if it did not.
  Result<bool> Insert(const Row& row);
  Result<bool> Delete(const Row& row);
  // kInvalid only if the rules cannot be followed for this row.
  Result<bool> Merge(const Row& row, std::span<const MergeRule> rules);

  // Await the ticket before telling anybody the outcome: even if nothing changed, it follows from writes that
  // may not be durable yet. Nothing if the table is no longer defined as it was.
  Result<std::optional<Journal::Ticket>> Enqueue(Journal& journal) &&;

 private:
  struct Change {
    std::string_view key;
    const std::string* outcomes;
    size_t offset;
  };

  Result<bool> Find(const Row& row, Buffer* found);

  const Table& table_;
  std::map<uint32_t, std::string> outcomes_;  // By tablet number.
  // Changes are indexed only when a later one needs to read.
  std::vector<Change> unindexed_;
  std::unordered_map<std::string_view, Change> latest_;
  uint64_t bytes_ = 0;
  Buffer old_row_;
  Buffer new_row_;
};

}  // namespace lechwe
