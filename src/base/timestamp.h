#pragma once

#include <algorithm>
#include <cstdint>

#include "base/environment.h"

namespace lechwe {

// Kudu's hybrid time: microseconds since 1970, then a counter that orders changes within one of them.
using Timestamp = uint64_t;

inline constexpr int kTimestampCounterBits = 12;
inline constexpr Timestamp kEndOfTime = UINT64_MAX;

constexpr int64_t MicrosOf(Timestamp time) { return static_cast<int64_t>(time >> kTimestampCounterBits); }

// The last time within that microsecond.
constexpr Timestamp TimestampAt(int64_t micros) {
  constexpr int64_t kLastMicros = UINT64_MAX >> kTimestampCounterBits;
  if (micros < 0) return 0;
  return (static_cast<Timestamp>(std::min(micros, kLastMicros) + 1) << kTimestampCounterBits) - 1;
}

// Later than `latest`, whatever the wall clock does.
inline Timestamp NextTimestamp(Clock& clock, Timestamp latest) {
  const auto micros = static_cast<uint64_t>(std::max<int64_t>(clock.NowMicros(), 0));
  return std::max(latest + 1, micros << kTimestampCounterBits);
}

}  // namespace lechwe
