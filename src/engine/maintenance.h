#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>

#include "engine/compactor.h"
#include "engine/journal.h"
#include "engine/options.h"

namespace lechwe {

// Decides when to flush, cut the log, compact, vacuum and write buckets' heads, and does it in the
// background. Thread-safe.
class Maintenance {
 public:
  Maintenance(Journal& journal, const DatabaseOptions& options);
  ~Maintenance() { Stop(); }

  // For a writer, before it takes any lock of a table. If the memory rowsets are full it flushes some itself,
  // which is what slows down writers that outrun the disk.
  Status MakeRoom();

  // See Database for these.
  Status Maintain();
  Status Vacuum();
  Status Close();

  Compactor& compactor() { return compactor_; }

 private:
  // Runs a task every second, and rests after it has failed.
  std::unique_ptr<Ticker> Repeat(Status (Maintenance::*task)());
  void Stop();

  Status Tidy();
  Status Compact();
  Status TendHeads() { return journal_.heads().Tend(/*is_eager=*/false); }
  Status PurgeDrops();
  Status FlushDownTo(uint64_t bytes);
  Status FlushOldWrites();
  Status FlushAll();
  Status CutLogIfDue();

  Journal& journal_;
  const DatabaseOptions options_;
  Compactor compactor_;
  std::mutex
      flush_mutex_;  // Keeps two threads from flushing for the same shortage. Taken before a table's locks.
  std::stop_source stop_;
  std::mutex tickers_mutex_;  // Guards the rest.
  std::unique_ptr<Ticker> tidier_;
  std::unique_ptr<Ticker> merger_;
  std::unique_ptr<Ticker> head_writer_;
};

}  // namespace lechwe
