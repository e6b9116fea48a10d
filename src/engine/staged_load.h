#pragma once

#include <cstdint>
#include <vector>

#include "base/environment.h"
#include "engine/records.h"
#include "engine/table.h"
#include "log/write_ahead_log.h"
#include "tablet/next_version.h"

namespace lechwe {

// The versions that a load's transaction logs lead to, lacking only the commit's time. So the slow part of a
// publish, finding the rows that are replaced, keeps no other table waiting.
class StagedLoad {
 public:
  // The commit's tablets have no writes in memory, and get no other version before Write.
  static Result<StagedLoad> Prepare(const Environment& environment, const Table& table,
                                    const record::CommitLoad& commit, Timestamp horizon);

  // How many of the load's stored rows met an older row with their key.
  uint64_t replaced() const { return replaced_; }

  // In the commit's order.
  Result<std::vector<Publication>> Write(Timestamp time, LogIndex index) &&;

 private:
  explicit StagedLoad(Executor& executor) : executor_(&executor) {}

  Executor* executor_;
  std::vector<std::unique_ptr<NextVersion>> versions_;
  uint64_t replaced_ = 0;
};

}  // namespace lechwe
