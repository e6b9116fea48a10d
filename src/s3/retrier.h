#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "base/environment.h"
#include "s3/transport.h"

namespace lechwe::s3 {

// Repeats requests that fail in passing, and keeps callers from waiting on a store that is down. Thread-safe.
//
// The store is down once a request has been given up while no other got an answer. For a pause, requests then
// fail unsent. After it each is tried only once, until one gets an answer.
class Retrier {
 public:
  using Sleep = std::function<void(std::chrono::microseconds)>;
  using Attempt = std::function<Outcome<void>()>;

  static constexpr int kMostAttempts = 9;
  static constexpr int kMostUnanswered = 5;
  static constexpr int kMostTimeouts = 2;
  static constexpr std::chrono::microseconds kPause = std::chrono::seconds(2);

  Retrier(Clock& clock, Random& random, Sleep sleep, std::chrono::microseconds timeout)
      : clock_(clock), random_(random), sleep_(std::move(sleep)), timeout_(timeout) {}

  Outcome<void> Run(const Attempt& attempt);

  // Waits longer for each failure, and by a random share, so that callers who failed together part ways.
  void BackOff(int failures);

 private:
  Clock& clock_;
  Random& random_;
  const Sleep sleep_;
  const std::chrono::microseconds timeout_;

  std::mutex mutex_;  // Guards the rest.
  uint64_t answers_ = 0;
  std::optional<Failure> outage_;
  int64_t paused_until_micros_ = 0;
};

}  // namespace lechwe::s3
