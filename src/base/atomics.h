#pragma once

#include <atomic>

namespace lechwe {

// Makes it at least `floor`.
template <class T>
void RaiseTo(std::atomic<T>& value, T floor) {
  for (T seen = value; seen < floor && !value.compare_exchange_weak(seen, floor);) {
  }
}

}  // namespace lechwe
