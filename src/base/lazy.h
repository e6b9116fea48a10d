#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/error.h"

namespace lechwe {

// A value that is made on first use and then never changes. Thread-safe. A failure is not remembered.
template <class T>
class Lazy {
 public:
  template <class Make>
  Result<const T*> Get(Make&& make) const {
    if (!has_value()) {
      const std::scoped_lock lock(mutex_);
      if (!value_) value_.emplace(TRY(make()));
      has_value_.store(true, std::memory_order_release);
    }
    return &*value_;
  }

  bool has_value() const { return has_value_.load(std::memory_order_acquire); }

 private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> has_value_ = false;
  mutable std::optional<T> value_;
};

}  // namespace lechwe
