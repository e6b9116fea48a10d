#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace lechwe {

class Disk;

class Clock {
 public:
  virtual ~Clock() = default;
  // Microseconds since 1970 in UTC. May jump either way.
  virtual int64_t NowMicros() = 0;
  // Microseconds since some moment before this process began. Never jumps, so it measures how long things
  // take.
  virtual int64_t SteadyMicros() = 0;
};

// A task that repeats. Destruction waits for a run that has begun, and no other follows. So the task itself
// must not destroy it.
class Ticker {
 public:
  virtual ~Ticker() = default;
  // Another run begins soon, though one may be under way. Never waits for the task.
  virtual void Wake() = 0;
};

class Executor {
 public:
  virtual ~Executor() = default;
  // Runs `task` once: on another thread, or before returning. So hold no lock that the task takes.
  virtual void Submit(std::move_only_function<void()> task) = 0;
  // Runs `task` on a thread of its own, a period after its last run ended or when woken. A simulation never
  // runs it.
  virtual std::unique_ptr<Ticker> Repeat(int64_t period_micros, std::function<void()> task) = 0;
  // For tasks that mostly wait for a network, and so may far outnumber the cores.
  virtual Executor& ForWaiting() { return *this; }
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
