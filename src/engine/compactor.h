#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/journal.h"
#include "tablet/compaction_policy.h"

namespace lechwe {

// Runs compactions, one at a time, and remembers the latest. Thread-safe.
class Compactor {
 public:
  // Each output is made from about `file_bytes` of decoded rows.
  Compactor(Journal& journal, uint64_t file_bytes) : journal_(journal), file_bytes_(file_bytes) {}

  // Runs the compaction that is most needed, and says whether there was one. It looks only at tablets that
  // this process has read or changed, so that opening a large database costs nothing.
  Result<bool> RunMostNeeded(bool is_closing, const std::stop_token& stop);

  // Merges all the segments of the named partitions, or of all.
  Status RunFull(const TableCore& core, std::span<const std::string> partitions);

  std::vector<CompactionStatus> History() const;

 private:
  struct Job {
    std::shared_ptr<const Table> table;
    size_t tablet = 0;
    std::vector<LiveSegment> inputs;
    double score = 0;
  };

  Occasion OccasionFor(const Table& table, bool is_closing) const;
  Result<Job> ChooseJob(bool is_closing);
  Status Run(Job job, const std::stop_token& stop);

  Journal& journal_;
  const uint64_t file_bytes_;

  std::mutex running_mutex_;  // Held from choosing inputs to publishing. Guards the next one.
  // By tablet: the version that needed nothing, and on what occasion.
  std::unordered_map<Id, std::pair<uint64_t, Occasion>> examined_;

  mutable std::mutex history_mutex_;  // Guards the next one.
  std::deque<CompactionStatus> history_;
};

}  // namespace lechwe
