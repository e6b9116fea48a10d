#pragma once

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
    const std::scoped_lock lock(mutex_);
    if (!value_) value_.emplace(TRY(make()));
    return &*value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace lechwe
