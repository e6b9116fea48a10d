#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "chooser.h"
#include "engine.h"
#include "shape.h"

namespace kv {

// How a workload is run.
struct Pace {
  bool is_zipfian;
  int batch;  // Rows in a commit.
  int threads;
  double seconds;
};

struct Measure {
  int64_t operations = 0;  // Rows, but for scans.
  double seconds = 0;
};

enum class Reading : uint8_t { kGet, kMultiGet, kScan };

// Times workloads on one engine. It knows what each row should hold, and abandons the run if a read differs:
// so engines are held to the same answers though each gets through another number of operations.
class Driver {
 public:
  // The table must be empty, or as it was loaded.
  explicit Driver(const Setup& setup)
      : shape_(setup.shape), engine_(Engine::Open(setup)), versions_(shape_.rows) {}

  Measure Load();
  // Each thread gets every `stride`th row.
  Measure Warm(int64_t stride, int threads);
  Measure Read(Reading reading, const Pace& pace);
  Measure Write(Change change, const Pace& pace);

 private:
  struct Versions {
    uint16_t whole = 0;
    uint16_t patch = 0;  // Of the patched columns. The same as `whole` unless a partial write came after it.
  };

  // Runs `work(thread, session)` on each thread at once, and adds up the operations that they return.
  Measure Time(int threads, const auto& work);
  Chooser ChooserFor(const Pace& pace, int thread) const;
  uint64_t ExpectedChecksum(Chooser chooser, int64_t choices, int64_t rows_each) const;

  const Shape& shape_;
  std::unique_ptr<Engine> engine_;
  std::vector<std::unique_ptr<Session>> sessions_;  // They last, and with them their caches.
  std::vector<Versions> versions_;                  // By row number.
  uint64_t workloads_run_ = 0;
};

}  // namespace kv
