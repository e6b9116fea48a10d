#pragma once

#include <utility>

namespace lechwe {

// Holds an ArrowSchema, ArrowArray or ArrowArrayStream, and releases it unless somebody has moved it away.
template <class T>
class ArrowOwned {
 public:
  ArrowOwned() = default;
  explicit ArrowOwned(T* source) : value_(*source) { source->release = nullptr; }
  ArrowOwned(ArrowOwned&& other) noexcept : ArrowOwned(other.get()) {}
  ArrowOwned& operator=(ArrowOwned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~ArrowOwned() {
    if (*this) value_.release(&value_);
  }

  explicit operator bool() const { return value_.release != nullptr; }
  T* get() { return &value_; }
  T* operator->() { return &value_; }

 private:
  T value_{};
};

}  // namespace lechwe
