#include "s3/retrier.h"

#include <algorithm>

#include "s3/failure.h"

namespace lechwe::s3 {

Outcome<void> Retrier::Run(const Attempt& attempt) {
  std::unique_lock lock(mutex_);
  const uint64_t answers_before = answers_;
  int unanswered = 0;
  int timeouts = 0;
  for (int attempts = 1;; ++attempts) {
    const int64_t began = clock_.SteadyMicros();
    if (outage_ && began < paused_until_micros_) return std::unexpected(*outage_);
    lock.unlock();
    Outcome<void> outcome = attempt();
    lock.lock();
    if (outcome || !IsTransient(outcome.error())) {
      ++answers_;
      outage_.reset();
      return outcome;
    }
    const int64_t now = clock_.SteadyMicros();
    if (outcome.error().stage == Failure::Stage::kNoReply) {
      ++unanswered;
      timeouts += now - began >= timeout_.count();
    }
    if (outage_ || attempts == kMostAttempts || unanswered == kMostUnanswered || timeouts == kMostTimeouts) {
      if (answers_ == answers_before) {
        outage_ = outcome.error();
        paused_until_micros_ = now + kPause.count();
      }
      return outcome;
    }
    lock.unlock();
    BackOff(attempts);
    lock.lock();
  }
}

void Retrier::BackOff(int failures) {
  constexpr uint64_t kFirstMicros = 50'000;
  constexpr uint64_t kLongestMicros = 2'000'000;
  const uint64_t most = std::min(kFirstMicros << (failures - 1), kLongestMicros);
  sleep_(std::chrono::microseconds(most - random_.Next() % (most / 2)));
}

}  // namespace lechwe::s3
