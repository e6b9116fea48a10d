#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "text/byte_stream.h"
#include "text/ordered_tasks.h"
#include "text/records.h"

namespace lechwe {

// Reads one text file: cuts it into chunks of whole records, and has them read on many threads. Errors that
// have a place begin with it: "line 3, column qty: ...".
struct TextScan {
  // Runs on any thread. Takes at least one block from the reader unless it is done, and stops when it holds
  // enough; it is then called again. What it returns runs on the calling thread, in file order.
  using Consumer = std::function<OrderedTasks::Delivery(RecordReader&, std::vector<BadRow>&)>;

  // A consumer that has found this many bad rows holds enough.
  static constexpr size_t kEnoughBadRows = 10'000;

  Status Run(ByteStream& stream, const TextFormat& format) const;

  Executor& executor;
  unsigned threads;
  Consumer consume;
  // Gets each bad row's placed message and text, in file order. If unset, a bad row is the scan's error.
  std::function<Status(std::string_view message, std::string_view text)> set_aside;
  Omissions& omissions;  // Is added to.
  uint64_t first_line = 1;
  size_t chunk_bytes = size_t{4} << 20;
};

}  // namespace lechwe
