#pragma once

#include <cstdint>
#include <functional>

namespace lechwe {

class Disk;

class Clock {
 public:
  virtual ~Clock() = default;
  // Microseconds since 1970 in UTC. May jump either way.
  virtual int64_t NowMicros() = 0;
};

class Executor {
 public:
  virtual ~Executor() = default;
  // Runs `task` once: on another thread, or before returning. So hold no lock that the task takes.
  virtual void Submit(std::move_only_function<void()> task) = 0;
};

class Random {
 public:
  virtual ~Random() = default;
  virtual uint64_t Next() = 0;
};

// All that storage code may take from the machine. Tests put simulated parts here, so that a run repeats
// from a seed. Every part is thread-safe and outlives its users.
struct Environment {
  Clock& clock;
  Executor& executor;
  Random& random;
  Disk& disk;
};

}  // namespace lechwe
