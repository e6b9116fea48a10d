#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/simulated_environment.h"
#include "log/write_ahead_log.h"

// The input is a script of records to append, then of bytes to flip. Whatever it does, replay must give an
// error or exactly the records: never fewer, and never other ones.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lechwe;  // NOLINT(google-build-using-namespace)
  std::string_view script(reinterpret_cast<const char*>(data), size);
  const auto take = [&](size_t count) {
    const std::string_view taken = script.substr(0, count);
    script.remove_prefix(taken.size());
    return taken;
  };
  const auto take_number = [&]() -> size_t { return script.empty() ? 0 : static_cast<uint8_t>(take(1)[0]); };

  SimulatedEnvironment machine(1);
  std::vector<std::string> replayed;
  const ReplayFn collect = [&](LogIndex, std::string_view record) {
    replayed.emplace_back(record);
    return Status();
  };
  const auto log = WriteAheadLog::Open(machine.get(), "wal", collect).value();
  std::vector<std::string> written;
  for (std::string_view record; !(record = take(take_number() % 32)).empty();) {
    const bool restarts = record.size() == 7;
    if (restarts) written.clear();
    CHECK((restarts ? log->Restart(record) : log->Append(record)).has_value());
    written.emplace_back(record);
  }

  // Losing the last seal as well as the record before it is a torn tail, so the last 12 bytes are spared.
  while (!script.empty()) {
    const size_t high = take_number();
    const size_t offset = ((high << 8) | take_number()) % (log->bytes() - 12);
    machine.disk().FlipByte(Path("wal") / WriteAheadLog::kFileName, offset);
  }
  const Status status = WriteAheadLog::Replay(machine.disk(), "wal", collect);
  CHECK(status ? replayed == written : status.error().kind == ErrorKind::kCorrupt);
  CHECK(std::ranges::mismatch(replayed, written).in1 == replayed.end());
  return 0;
}
