#include <atomic>
#include <thread>

#include "base/system_environment.h"
#include "engine/testing.h"

namespace lechwe {
namespace {

// Every load writes one note to a row in each partition, so a snapshot with two notes has seen half a load.
TEST(ConcurrencyTest, ReadersSeeWholeLoadsWhileWritersLoadAndTruncate) {
  SimulatedEnvironment machine(1);
  SystemEnvironment system(3);
  const Environment environment{machine.clock(), system.get().executor, machine.get().random, machine.disk()};
  const std::unique_ptr<Database> database =
      Must(Database::Open(environment, "db", {.load_buffer_bytes = 1}));
  Must(database->CreateTable(kDefaultDatabase, NotesTable("t")));

  std::atomic<int> committed = 0;
  const auto write = [&](int writer) {
    for (int step = 0; step < 60; ++step) {
      const std::string note = std::format("{}.{}", writer, step);
      const Result<LoadSummary> loaded = LoadRows(*database, "t", {Note(1, note), Note(101, note)});
      EXPECT_TRUE(loaded || loaded.error().kind == ErrorKind::kBusy);
      committed += loaded ? 1 : 0;
      if (step % 25 == 24) Must(database->TruncateTable(kDefaultDatabase, "t", {}));
    }
  };
  const auto read = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::vector<Row> rows = Must(SortedRows(*database, "t"));
      ASSERT_TRUE(rows.empty() || (rows.size() == 2 && rows[0][1] == rows[1][1]));
    }
  };
  {
    const std::array readers = {std::jthread(read), std::jthread(read)};
    const std::array writers = {std::jthread(write, 1), std::jthread(write, 2)};
  }
  EXPECT_GE(committed, 116);  // Each of the four truncations can fail one load of the other writer.
  EXPECT_EQ(Must(SortedRows(*database, "t")).size(), 2);
}

}  // namespace
}  // namespace lechwe
